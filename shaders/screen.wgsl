// Turns a raster's texels into colours. squares.wgsl or hexagons.wgsl is appended to this file.
//
// Positions are physical pixels from the pane's top-left corner, so every number here is small.
// Colours are the square roots of linear light, which mix much as sRGB does and need no pow().
// viewer/render/material.py lists the uniforms, and the options that the template lines test.
//
// The texture holds the raster inside a border of empty texels. The option `texels` says what a
// texel is, and so how several are blended into one pixel:
//
//   tones     a level from background to foreground; blended, and then looked up in the palette
//   states    a cell's state; looked up in the palette, and then blended
//   colours   sRGB times alpha; blended, and then laid over the background

{$ include 'pygfx.std.wgsl' $}

// A pixel that live cells fill less than this is strengthened. shading.py has the same number.
const LEAST_FILLED = 0.25;

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

// Return a corner of one triangle that covers the whole screen.
@vertex
fn vs_main(in: VertexInput) -> Varyings {
    let corner = vec2<f32>(f32(in.index & 1u), f32(in.index >> 1u));
    var varyings: Varyings;
    varyings.position = vec4<f32>(4.0 * corner - 1.0, 0.5, 1.0);
    return varyings;
}

fn from_palette(value: f32) -> vec3<f32> {
    return u_material.palette[u32(255.0 * value + 0.5)].rgb;
}

fn over_background(texel: vec4<f32>) -> vec3<f32> {
    return sqrt(srgb2physical(texel.rgb + (1.0 - texel.a) * u_material.background.rgb));
}

// Return the colour of the one texel at `position`, which is in texels from the raster's corner.
fn colour_at(position: vec2<f32>) -> vec3<f32> {
    let bordered = clamp(floor(position) + 1.0, vec2<f32>(0.0), u_material.raster_size + 1.0);
    let texel = textureLoad(t_raster, vec2<i32>(bordered), 0);
    $$ if texels == "colours"
    return over_background(texel);
    $$ else
    return from_palette(texel.r);
    $$ endif
}

$$ if has_icons
// Return the colour of one point in the icon of the cell at `position`. `within` runs from 0 to 1
// across the cell. viewer/render/atlas.py lays out the icons in their texture.
fn icon_colour_at(position: vec2<f32>, within: vec2<f32>) -> vec3<f32> {
    let bordered = clamp(floor(position) + 1.0, vec2<f32>(0.0), u_material.raster_size + 1.0);
    let state = u32(255.0 * textureLoad(t_raster, vec2<i32>(bordered), 0).r + 0.5);
    let side = u_material.icon_tile;
    let tile = vec2<f32>(f32(state % 16u), f32(state / 16u));
    let pixel = tile * side + clamp(floor(within * side), vec2<f32>(0.0), vec2<f32>(side - 1.0));
    let icon = sqrt(srgb2physical(textureLoad(t_icons, vec2<i32>(pixel), 0).rgb));
    // Values above the last state are trails, which have a colour but no icon.
    return select(u_material.palette[state].rgb, icon, f32(state) < u_material.icon_count);
}
$$ endif

// Interpolate between four values in textureGather's order. `share` is the weight of the right
// column and of the lower row.
fn blended(four: vec4<f32>, share: vec2<f32>) -> f32 {
    return mix(mix(four.w, four.z, share.x), mix(four.x, four.y, share.x), share.y);
}

// Return the colour of a pixel whose middle is at `position`. The four texels round the nearest
// corner are weighted by how much of the pixel each covers. A pixel is under two texels wide, so
// every texel counts in some pixel.
fn blended_colour_at(position: vec2<f32>) -> vec3<f32> {
    let corner = round(position);
    let inner = clamp(corner, vec2<f32>(0.0), u_material.raster_size);
    // Further out than the border, all of the weight goes to the border.
    let share = saturate(0.5 + (position - inner) * u_material.sharpness / u_material.squeeze);

    // The texture is read only once, since each access is slow on a software adapter.
    $$ if texels == "colours"
    let between = (inner + 0.5 + share) * u_material.texel_size;
    return over_background(textureSampleLevel(t_raster, s_raster, between, 0.0));
    $$ else
    let four = textureGather(0, t_raster, s_raster, (inner + 1.0) * u_material.texel_size);
    $$ if texels == "tones"
    return from_palette(blended(four, share));
    $$ else
    let upper = mix(from_palette(four.w), from_palette(four.z), share.x);
    let lower = mix(from_palette(four.x), from_palette(four.y), share.x);
    // A lone cell may be spread thinly over four pixels, and then counts up to double in each.
    let filled = blended(sign(four), share);
    let gain = clamp(LEAST_FILLED / max(filled, 0.01), 1.0, 2.0);
    return mix(u_material.palette[0].rgb, mix(upper, lower, share.y), gain);
    $$ endif
    $$ endif
}

// Convert a colour to linear light, for output.
fn shaded(colour: vec3<f32>) -> FragmentOutput {
    var out: FragmentOutput;
    out.color = vec4<f32>(colour * colour, 1.0);
    return out;
}
