// The page's half of page_canvas.py, which lists the messages. It is loaded after rendercanvas's
// renderview.js, whose BaseRenderView turns the pointer, keys and size of an element into events.

/* global BaseRenderView */

/** One viewer in one page. An output can be shown in several places, so it has several views. */
class Page {
  constructor (model) {
    this.model = model
    this.id = Math.random().toString(36).slice(2)
    this.views = new Set()
    this.frameIndex = 0
    this.frameUrl = ''
    this.refusedCopy = ''
    this.lateCopy = ''
    model.on('msg:custom', (message, buffers) => this.receive(message, buffers))
  }

  send (message) {
    // Once the viewer has closed there is nobody to tell.
    if (this.model.get('is_open')) this.model.send({ ...message, page: this.id })
  }

  receive (message, buffers) {
    if (message.type === 'frame') this.show(message, buffers[0])
    else if (message.type === 'roll_call' && this.views.size) this.report()
    else if (message.type === 'copy' && message.page === this.id) this.copy(message.text)
    else if (message.type === 'read' && message.page === this.id) this.readClipboard()
  }

  show (frame, bytes) {
    URL.revokeObjectURL(this.frameUrl)
    this.frameUrl = URL.createObjectURL(new Blob([bytes], { type: frame.mimetype }))
    this.frameIndex = frame.index
    for (const view of this.views) view.viewElement.src = this.frameUrl
    // A page that cannot keep up answers late, and so gets fewer frames.
    if (this.views.size) window.requestAnimationFrame(() => this.report())
  }

  report () {
    const isSeen = !document.hidden && [...this.views].some(view => view.isInSight)
    const type = isSeen ? 'seen' : this.views.size ? 'hidden' : 'removed'
    this.send({ type, index: this.frameIndex, has_cmd: /^(Mac|iP)/.test(navigator.platform) })
  }

  async copy (text) {
    const isDone = text === this.lateCopy
    this.refusedCopy = this.lateCopy = ''
    try {
      if (!isDone && !copyAtOnce(text)) await navigator.clipboard.writeText(text)
      this.send({ type: 'copied' })
    } catch {
      this.refusedCopy = text
      this.send({ type: 'copy_refused' })
    }
  }

  /** For a browser that lets a page copy only while a key is being pressed. */
  copyAgain () {
    if (this.refusedCopy && copyAtOnce(this.refusedCopy)) this.lateCopy = this.refusedCopy
    this.refusedCopy = ''
  }

  /** Unlike the keys for Paste, this may make the browser ask the user. */
  async readClipboard () {
    try {
      this.send({ type: 'clipboard', text: await navigator.clipboard.readText() })
    } catch {
      this.send({ type: 'read_refused' })
    }
  }
}

/** Works over plain http too, where there is no navigator.clipboard. Says whether it did. */
function copyAtOnce (text) {
  let isDone = false
  const fill = event => {
    event.clipboardData.setData('text/plain', text)
    event.preventDefault()
    event.stopImmediatePropagation()
    isDone = true
  }
  window.addEventListener('copy', fill, true)
  document.execCommand('copy')
  window.removeEventListener('copy', fill, true)
  return isDone
}

class View extends BaseRenderView {
  constructor (page, wrapper) {
    const image = document.createElement('img')
    image.decoding = 'sync'
    image.draggable = false
    super(image, wrapper)
    this.page = page
    this.isInSight = false
    this.setCssWidth('100%')
    this.setCssHeight(`${page.model.get('height')}px`)
    this.setResizable(true)
    this.showTitlebar(true)
    if (page.frameUrl) image.src = page.frameUrl

    // Keys arrive in a hidden text field. These listeners come before BaseRenderView's.
    const field = this._focusElement
    field.addEventListener('keydown', event => this.beforeKey(event), true)
    field.addEventListener('paste', event => this.paste(event))
    field.addEventListener('compositionend', event => {
      field.value = ''
      this.type(event.data)
    })
  }

  beforeKey (event) {
    const letter = (event.ctrlKey || event.metaKey) && !event.altKey && event.keyCode
    const isPaste = letter === 'V'.charCodeAt() || (event.shiftKey && event.key === 'Insert')
    // BaseRenderView would cancel what the browser makes of these: a paste, or a composed character.
    if (isPaste || event.isComposing || ['Dead', 'Process'].includes(event.key)) {
      event.stopImmediatePropagation()
    } else if (letter === 'C'.charCodeAt()) {
      this.page.copyAgain()
    }
  }

  paste (event) {
    event.preventDefault()
    event.stopPropagation()
    this.page.send({ type: 'clipboard', text: event.clipboardData.getData('text/plain') })
    this.page.send({ type: 'key_down', key: 'v', modifiers: ['Control'] })
    this.page.send({ type: 'key_up', key: 'v', modifiers: [] })
  }

  type (text) {
    for (const character of text ?? '') this.page.send({ type: 'char', data: character })
  }

  onEvent (event) {
    if (event.type === 'char') {
      // Each step of a composition is an event too, and only its end counts.
      if (event.input_type === 'insertText' && !event.is_composing) this.type(event.data)
    } else if (event.type === 'show' || event.type === 'hide') {
      this.isInSight = event.type === 'show'
      this.page.report()
    } else if (event.type === 'pointer_enter') {
      this.page.report() // In case the connection was down, and the kernel gave up on us.
    } else if (event.type !== 'close') {
      this.page.send(event)
    }
  }
}

function render (page, element) {
  const model = page.model
  const [wrapper, printed, style] = ['div', 'pre', 'style'].map(tag => document.createElement(tag))
  wrapper.className = 'lifescope-viewer'
  printed.className = 'lifescope-printed'
  style.textContent = model.get('css_while_live')
  element.append(wrapper, printed, style)
  const view = new View(page, wrapper)
  page.views.add(view)
  page.report()

  const showTitle = () => view.setTitle(model.get('title'))
  const showPrinted = () => {
    const isAtEnd = printed.scrollTop + printed.clientHeight >= printed.scrollHeight - 2
    printed.textContent = model.get('printed')
    if (isAtEnd) printed.scrollTop = printed.scrollHeight
  }
  const report = () => page.report()
  showTitle()
  showPrinted()
  model.on('change:title', showTitle)
  model.on('change:printed', showPrinted)
  document.addEventListener('visibilitychange', report)

  return () => {
    model.off('change:title', showTitle)
    model.off('change:printed', showPrinted)
    document.removeEventListener('visibilitychange', report)
    view.close()
    element.replaceChildren()
    page.views.delete(view)
    page.report()
  }
}

export default () => {
  let page
  return {
    initialize: ({ model }) => { page = new Page(model) },
    render: ({ el }) => render(page, el)
  }
}
