// Finds the population, the bounds or a raster of one band of a board, without moving its cells off
// the GPU. A thread takes up to CHUNK rows of one column. The entry points are:
//   measure   the population and the bounds
//   count     the state of each texel's cell, or the number of its cells if it has several
//   finish    turns those counts into a byte for each texel
//   tint      the sums of the colours of each texel's cells

const CHUNK = 32u;
const THREADS = 64u;

struct Job {
    planes: u32,
    stride: u32,
    band_top: u32,
    first_row: u32,  // The rows to look at, counted from the board's top.
    end_row: u32,
    shift: u32,      // A texel is 2^shift cells a side.
    area_x: u32,     // The raster, in texels.
    area_y: u32,
    area_width: u32,
    area_height: u32,
};

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read> band: array<u32>;
// The state of each combination of planes. After those come two words for each combination: the
// four 16-bit numbers that `downsampling.sums_by_state` gives for its colour.
@group(0) @binding(2) var<storage, read> table: array<u32>;
// 64-bit sums as (low, high): one for each texel, or the population followed by the bounds.
// `tint` has its own layout.
@group(0) @binding(3) var<storage, read_write> sums: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> texels: array<u32>;

// The population, and the maxima of ~left, ~top, right and bottom. 0 is the start for them all.
var<workgroup> found: array<atomic<u32>, 5>;

fn word_at(y: u32, plane: u32, column: u32) -> u32 {
    return band[((y - job.band_top) * job.planes + plane) * job.stride + column];
}

fn occupied(y: u32, column: u32) -> u32 {
    var word = 0u;
    for (var plane = 0u; plane < job.planes; plane++) {
        word |= word_at(y, plane, column);
    }
    return word;
}

// Returns one cell's bits from all the planes, as a number.
fn planes_at(y: u32, column: u32, bit: u32) -> u32 {
    var planes = 0u;
    for (var plane = 0u; plane < job.planes; plane++) {
        planes |= extractBits(word_at(y, plane, column), bit, 1u) << plane;
    }
    return planes;
}

// Adds to a 64-bit sum. There are no 64-bit atomics, so whoever overflows the low word carries.
fn add(sum: u32, amount: u32) {
    if amount != 0u && atomicAdd(&sums[2u * sum], amount) > ~amount {
        atomicAdd(&sums[2u * sum + 1u], 1u);
    }
}

// Adds to the population and widens the bounds: first within the workgroup, then for the board.
@compute @workgroup_size(THREADS)
fn measure(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // WGSL promises zeroed workgroup memory, but wgpu-native does not clear it.
    if thread < 5u {
        atomicStore(&found[thread], 0u);
    }
    workgroupBarrier();
    let first = job.first_row + id.y * CHUNK;
    var count = 0u;
    var columns = 0u;
    var rows = 0u;
    for (var y = first; y < min(first + CHUNK, job.end_row) && id.x < job.stride; y++) {
        let word = occupied(y, id.x);
        count += countOneBits(word);
        columns |= word;
        rows |= u32(word != 0u) << (y - first);
    }
    if count != 0u {
        atomicAdd(&found[0], count);
        atomicMax(&found[1], ~(32u * id.x + firstTrailingBit(columns)));
        atomicMax(&found[2], ~(first + firstTrailingBit(rows)));
        atomicMax(&found[3], 32u * id.x + firstLeadingBit(columns) + 1u);
        atomicMax(&found[4], first + firstLeadingBit(rows) + 1u);
    }
    workgroupBarrier();
    if thread == 0u {
        add(0u, atomicLoad(&found[0]));
    } else if thread < 5u {
        atomicMax(&sums[thread + 1u], atomicLoad(&found[thread]));
    }
}

// Adds to each texel its cell's state, or the number of cells in a part of its square.
@compute @workgroup_size(THREADS)
fn count(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= job.area_width {
        return;
    }
    let side = 1u << job.shift;
    let chunk = min(side, CHUNK);
    let start = (job.first_row / chunk + id.y) * chunk;
    let x = (job.area_x + id.x) << job.shift;
    var amount = 0u;
    if job.shift == 0u {
        amount = table[planes_at(start, x >> 5u, x & 31u)];
    } else {
        let end_column = min((x + side + 31u) >> 5u, job.stride);
        for (var y = max(start, job.first_row); y < min(start + chunk, job.end_row); y++) {
            for (var column = x >> 5u; column < end_column; column++) {
                amount += countOneBits(extractBits(occupied(y, column), x & 31u, chunk));
            }
        }
    }
    add(((start >> job.shift) - job.area_y) * job.area_width + id.x, amount);
}

// Adds to each texel's four sums the colours of the cells in a part of its square. Up to shift 4
// the sums have 16 bits, and above it 32.
@compute @workgroup_size(THREADS)
fn tint(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= job.area_width {
        return;
    }
    let side = 1u << job.shift;
    let chunk = min(side, CHUNK);
    let start = (job.first_row / chunk + id.y) * chunk;
    let x = (job.area_x + id.x) << job.shift;
    let end_column = min((x + side + 31u) >> 5u, job.stride);
    var total = vec4<u32>();
    for (var y = max(start, job.first_row); y < min(start + chunk, job.end_row); y++) {
        for (var column = x >> 5u; column < end_column; column++) {
            var left = extractBits(occupied(y, column), x & 31u, chunk) << (x & 31u);
            for (; left != 0u; left &= left - 1u) {
                let at = (1u << job.planes) + 2u * planes_at(y, column, firstTrailingBit(left));
                let pairs = vec2<u32>(table[at], table[at + 1u]);
                total += vec4<u32>(pairs.x & 0xffffu, pairs.x >> 16u, pairs.y & 0xffffu, pairs.y >> 16u);
            }
        }
    }
    if total.w == 0u {
        return;
    }
    let texel = ((start >> job.shift) - job.area_y) * job.area_width + id.x;
    if job.shift <= 4u {
        atomicAdd(&sums[2u * texel], total.x | (total.y << 16u));
        atomicAdd(&sums[2u * texel + 1u], total.z | (total.w << 16u));
    } else {
        for (var channel = 0u; channel < 4u; channel++) {
            atomicAdd(&sums[4u * texel + channel], total[channel]);
        }
    }
}

// Returns 255 * count / 4^shift, rounded up, for the 64-bit count (low, high).
fn density(low: u32, high: u32) -> u32 {
    if (low | high) == 0u {
        return 0u;
    }
    // Rounding up is taking one off, rounding down and adding one: 256 * count - count - 1.
    let scaled_low = (low << 8u) - low - 1u;
    let scaled_high = ((high << 8u) | (low >> 24u)) - high - u32((low << 8u) <= low);
    let bits = 2u * job.shift;
    if bits >= 32u {
        return (scaled_high >> (bits - 32u)) + 1u;
    }
    return ((scaled_low >> bits) | (scaled_high << (32u - bits))) + 1u;
}

// Packs the texels four to a word, which is all that is read back.
@compute @workgroup_size(THREADS)
fn finish(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let word = id.y * groups.x * THREADS + id.x;
    let total = job.area_width * job.area_height;
    var packed = 0u;
    for (var texel = 4u * word; texel < min(4u * word + 4u, total); texel++) {
        var value = atomicLoad(&sums[2u * texel]);
        if job.shift > 0u {
            value = density(value, atomicLoad(&sums[2u * texel + 1u]));
        }
        packed |= value << (8u * (texel & 3u));
    }
    if 4u * word < total {
        texels[word] = packed;
    }
}
