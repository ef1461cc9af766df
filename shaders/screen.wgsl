// What squares.wgsl and hexagons.wgsl both start with.
// Positions are physical pixels from the top-left corner, so every number here is small.
// Colours are the square roots of linear light: they mix much as sRGB does, with no pow() to pay.
// The texture holds the raster inside a border of empty texels. Its `texels` are of three kinds:
//
//   tones     from paper to ink, which are blended first and then looked up in the palette
//   states    which are looked up first, and then blended
//   colours   sRGB times alpha, which lie over the paper

{$ include 'pygfx.std.wgsl' $}

const LEAST_FILLED = 0.25;

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

// One triangle that covers the screen.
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

// Of the one texel at `place`, which counts texels from the raster's corner.
fn colour_at(place: vec2<f32>) -> vec3<f32> {
    let held = clamp(floor(place) + 1.0, vec2<f32>(0.0), u_material.raster_size + 1.0);
    let texel = textureLoad(t_raster, vec2<i32>(held), 0);
    $$ if texels == "colours"
    return over_background(texel);
    $$ else
    return from_palette(texel.r);
    $$ endif
}

$$ if has_icons
// As colour_at, at a point `within` the cell, which runs from 0 to 1. atlas.py lays out the icons.
fn icon_colour_at(place: vec2<f32>, within: vec2<f32>) -> vec3<f32> {
    let held = clamp(floor(place) + 1.0, vec2<f32>(0.0), u_material.raster_size + 1.0);
    let state = u32(255.0 * textureLoad(t_raster, vec2<i32>(held), 0).r + 0.5);
    let side = u_material.icon_tile;
    let tile = vec2<f32>(f32(state % 16u), f32(state / 16u));
    let pixel = tile * side + clamp(floor(within * side), vec2<f32>(0.0), vec2<f32>(side - 1.0));
    let icon = sqrt(srgb2physical(textureLoad(t_icons, vec2<i32>(pixel), 0).rgb));
    // The values above the last state are trails.
    return select(u_material.palette[state].rgb, icon, f32(state) < u_material.icon_count);
}
$$ endif

// Of what textureGather gives.
fn blended(four: vec4<f32>, share: vec2<f32>) -> f32 {
    return mix(mix(four.w, four.z, share.x), mix(four.x, four.y, share.x), share.y);
}

// Of a pixel whose middle is at `place`. The four texels round the nearest corner share it by
// area. A pixel is under two texels wide, so every texel counts in some pixel.
fn blended_colour_at(place: vec2<f32>) -> vec3<f32> {
    let corner = round(place);
    let inner = clamp(corner, vec2<f32>(0.0), u_material.raster_size);
    // Further out than the border, all of the weight goes to the border.
    let share = saturate(0.5 + (place - inner) * u_material.sharpness / u_material.squeeze);

    // One access, as each is dear on a software adapter.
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

fn shaded(colour: vec3<f32>) -> FragmentOutput {
    var out: FragmentOutput;
    out.color = vec4<f32>(colour * colour, 1.0);
    return out;
}
