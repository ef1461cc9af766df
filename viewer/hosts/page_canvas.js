// The browser's half of the notebook's canvas: it shows frames, and sends input to the kernel.
// page_canvas.py lists the messages. This file is appended to rendercanvas's renderview.js, whose
// BaseRenderView turns the pointer, keys and size of an element into events.

/* global BaseRenderView */

/** One viewer's link to the kernel from one page. It has a View for each place that shows it. */
class Page {
  constructor (model) {
    this.model = model
    this.id = Math.random().toString(36).slice(2)
    this.views = new Set()
    this.frameIndex = 0
    this.frameUrl = ''
    this.refusedCopy = '' // Text that the browser would not let us put on the clipboard.
    this.retriedCopy = '' // Text that a retry has put there, before the kernel sends it again.
    model.on('msg:custom', (message, buffers) => this.receive(message, buffers))
  }

  send (message) {
    // Once the viewer has closed, nothing in the kernel is listening.
    if (this.model.get('is_open')) this.model.send({ ...message, page: this.id })
  }

  receive (message, buffers) {
    if (message.type === 'frame') this.show(message, buffers[0])
    else if (message.type === 'roll_call' && this.views.size) this.reportVisibility()
    else if (message.type === 'copy' && message.page === this.id) this.copy(message.text)
    else if (message.type === 'read' && message.page === this.id) this.readClipboard()
  }

  show (frame, bytes) {
    URL.revokeObjectURL(this.frameUrl)
    this.frameUrl = URL.createObjectURL(new Blob([bytes], { type: frame.mimetype }))
    this.frameIndex = frame.index
    for (const view of this.views) view.viewElement.src = this.frameUrl
    // A page that cannot keep up answers late, and so gets fewer frames.
    if (this.views.size) window.requestAnimationFrame(() => this.reportVisibility())
  }

  /** Tell the kernel whether the viewer can be seen, and which frame was shown last. */
  reportVisibility () {
    const isSeen = !document.hidden && [...this.views].some(view => view.isOnScreen)
    const type = isSeen ? 'seen' : this.views.size ? 'hidden' : 'removed'
    this.send({ type, index: this.frameIndex, has_cmd: /^(Mac|iP)/.test(navigator.platform) })
  }

  /** Put text on the system's clipboard, and tell the kernel whether that worked. */
  async copy (text) {
    const isDone = text === this.retriedCopy
    this.refusedCopy = this.retriedCopy = ''
    try {
      if (!isDone && !copySynchronously(text)) await navigator.clipboard.writeText(text)
      this.send({ type: 'copied' })
    } catch {
      this.refusedCopy = text
      this.send({ type: 'copy_refused' })
    }
  }

  /** Retry a refused copy during a key press, the only time that some browsers allow one. */
  retryRefusedCopy () {
    if (this.refusedCopy && copySynchronously(this.refusedCopy)) this.retriedCopy = this.refusedCopy
    this.refusedCopy = ''
  }

  /** Send the clipboard's text to the kernel. Unlike a paste, this may ask for permission. */
  async readClipboard () {
    try {
      this.send({ type: 'clipboard', text: await navigator.clipboard.readText() })
    } catch {
      this.send({ type: 'read_refused' })
    }
  }
}

/**
 * Put text on the clipboard, and return whether that worked.
 * This works over plain http too, where there is no navigator.clipboard.
 */
function copySynchronously (text) {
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

/** One element that shows the viewer's frames and takes its input. */
class View extends BaseRenderView {
  constructor (page, wrapper) {
    const image = document.createElement('img')
    image.decoding = 'sync'
    image.draggable = false
    super(image, wrapper)
    this.page = page
    this.isOnScreen = false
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

  /** Look at a key press before BaseRenderView does, for pasting, composing and copying. */
  beforeKey (event) {
    const letter = (event.ctrlKey || event.metaKey) && !event.altKey && event.keyCode
    const isPaste = letter === 'V'.charCodeAt() || (event.shiftKey && event.key === 'Insert')
    // BaseRenderView would cancel these keys' default action: a paste, or a composed character.
    if (isPaste || event.isComposing || ['Dead', 'Process'].includes(event.key)) {
      event.stopImmediatePropagation()
    } else if (letter === 'C'.charCodeAt()) {
      this.page.retryRefusedCopy()
    }
  }

  /** Send the pasted text to the kernel, and then the Ctrl+V that makes the viewer use it. */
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
      this.isOnScreen = event.type === 'show'
      this.page.reportVisibility()
    } else if (event.type === 'pointer_enter') {
      // The connection may have been down, in which case the kernel counts this page as hidden.
      this.page.reportVisibility()
    } else if (event.type !== 'close') {
      this.page.send(event)
    }
  }
}

/** Build a view, with the printed text under it, and return the function that removes them. */
function render (page, element) {
  const model = page.model
  const [wrapper, printed, style] = ['div', 'pre', 'style'].map(tag => document.createElement(tag))
  wrapper.className = 'lifescope-viewer'
  printed.className = 'lifescope-printed'
  style.textContent = model.get('css_while_live')
  element.append(wrapper, printed, style)
  const view = new View(page, wrapper)
  page.views.add(view)
  page.reportVisibility()

  const showTitle = () => view.setTitle(model.get('title'))
  const showPrinted = () => {
    const isAtEnd = printed.scrollTop + printed.clientHeight >= printed.scrollHeight - 2
    printed.textContent = model.get('printed')
    if (isAtEnd) printed.scrollTop = printed.scrollHeight
  }
  const reportVisibility = () => page.reportVisibility()
  showTitle()
  showPrinted()
  model.on('change:title', showTitle)
  model.on('change:printed', showPrinted)
  document.addEventListener('visibilitychange', reportVisibility)

  return () => {
    model.off('change:title', showTitle)
    model.off('change:printed', showPrinted)
    document.removeEventListener('visibilitychange', reportVisibility)
    view.close()
    element.replaceChildren()
    page.views.delete(view)
    page.reportVisibility()
  }
}

export default () => {
  let page
  return {
    initialize: ({ model }) => { page = new Page(model) },
    render: ({ el }) => render(page, el)
  }
}
