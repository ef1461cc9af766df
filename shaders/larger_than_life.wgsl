// Advances one band of a board by one generation of a Larger than Life rule.
//
// A thread takes a strip that is one word wide and STRIP rows high. It holds the sums of its 32
// cells as bit planes, and carries them down the strip: each row's are those of the row above, plus
// the cells that enter the neighbourhood, less those that leave. Each such cell is a "tap".
//
//   row -2 * RADIUS  ┐ lead up to the strip, from sums of 0
//   row -1           ┘
//   row 0            ┐ are stored
//   row STRIP - 1    ┘
//
// At a long range that is too much for one dispatch, so the sums can wait in `paused` for the next.
//
// `larger_than_life_kernel.py` puts the constants before this text. It repeats each line that is
// marked `each PLANE`, `each BIT` or `each DIGIT` once for every plane, every bit of a sum, or
// every bit of a count of taps.

struct Job {
    width: i32,
    stride: i32,      // Words in one plane of a row. The planes of a row lie end to end.
    board_rows: i32,
    band_top: i32,
    band_rows: i32,
    rows_above: i32,  // The heights of the neighbouring bands.
    rows_below: i32,
    first_group: i32,
    first_turn: i32,  // A turn is a row, counted from the first that leads up to the strip.
    end_turn: i32,
};

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read> above: array<u32>;
@group(0) @binding(2) var<storage, read> band: array<u32>;
@group(0) @binding(3) var<storage, read> below: array<u32>;
// The table has the (dx, dy) of TAPS cells that enter, and of as many that leave. Then come the
// (first, last) sums of the BIRTHS ranges for birth, and of the SURVIVALS ranges for survival.
@group(0) @binding(4) var<storage, read> table: array<vec2<i32>>;
@group(0) @binding(5) var<storage, read_write> next: array<u32>;
@group(0) @binding(6) var<storage, read_write> paused: array<u32>;

alias Sums = array<u32, BITS>;

// Returns the index of a word in a band of `rows` rows. Any mask follows the cells, and is
// addressed as the plane numbered PLANES.
fn word_index(row: i32, rows: i32, plane: i32, column: i32) -> i32 {
    let line = select(row * PLANES + plane, rows * PLANES + row, HAS_MASK && plane == PLANES);
    return line * job.stride + column;
}

// Returns a word of the band, or of the band above or below if row y lies there.
fn word_at(y: i32, plane: i32, column: i32) -> u32 {
    if y < 0 {
        return above[word_index(y + job.rows_above, job.rows_above, plane, column)];
    }
    if y >= job.band_rows {
        return below[word_index(y - job.band_rows, job.rows_below, plane, column)];
    }
    return band[word_index(y, job.band_rows, plane, column)];
}

// Returns the cells of a word that are in state 1.
fn alive(y: i32, column: i32) -> u32 {
    if column < 0 || column >= job.stride {
        return 0u;
    }
    var word = word_at(y, 0, column);
    if PLANE > 0 { word &= ~word_at(y, PLANE, column); } // each PLANE
    return word;
}

// Returns which of the 32 cells from x are alive. There are none beyond the ends of the row.
fn within_row(y: i32, x: i32) -> u32 {
    let offset = u32(x & 31);
    // The left shift is made in two, since a single shift by 32 would do nothing.
    return (alive(y, x >> 5u) >> offset) | ((alive(y, (x >> 5u) + 1) << 1u) << (31u - offset));
}

// Returns which of the 32 cells from x are alive, wrapping round the board if it is a torus.
fn alive_from(y: i32, x: i32) -> u32 {
    let row = job.band_top + y;
    if !WRAP && (row < 0 || row >= job.board_rows) {
        return 0u;
    }
    var word = within_row(y, x);
    if WRAP && x < 0 {
        word |= within_row(y, x + job.width);
    }
    if WRAP && x + 32 > job.width {
        word |= within_row(y, x - job.width);
    }
    return word;
}

// Adds two bits and a carry, and returns the sum's bit.
fn add(one: u32, other: u32, carry: ptr<function, u32>) -> u32 {
    let either = one ^ other;
    let sum = either ^ *carry;
    *carry = (one & other) | (either & *carry);
    return sum;
}

// Returns all ones if that bit of the number is set, and otherwise 0.
fn spread(number: i32, bit: u32) -> u32 {
    return 0u - ((u32(number) >> bit) & 1u);
}

// Returns the sums of row y, given those of the row above. Rows before `first_row` count as dead.
fn next_sums(before: Sums, x: i32, y: i32, first_row: i32) -> Sums {
    // A cell that leaves is counted if it is dead, which makes the count too high by TAPS.
    var count: Sums;
    for (var tap = 0; tap < TAPS; tap++) {
        let enters = table[tap];
        let leaves = table[TAPS + tap];
        var one = 0u;
        var carry = ~0u;
        if y + enters.y >= first_row { one = alive_from(y + enters.y, x + enters.x); }
        if y + leaves.y >= first_row { carry = ~alive_from(y + leaves.y, x + leaves.x); }
        count[DIGIT] = add(count[DIGIT], select(0u, one, DIGIT == 0), &carry); // each DIGIT
    }
    var sums = before;
    var carry = 0u;
    sums[BIT] = add(sums[BIT], count[BIT], &carry); // each BIT
    carry = 0u;
    sums[BIT] = add(sums[BIT], spread(-TAPS, u32(BIT)), &carry); // each BIT
    return sums;
}

// Returns the cells whose sums lie in any of the table's `count` ranges from index `first`.
fn in_ranges(sums: Sums, first: i32, count: i32) -> u32 {
    var found = 0u;
    for (var span = first; span < first + count; span++) {
        let ends = table[span];
        // Subtracting is adding the complement, and it carries out unless the result is negative.
        var is_at_least = ~0u;
        var is_beyond = 0u;
        _ = add(sums[BIT], ~spread(ends.x, u32(BIT)), &is_at_least); // each BIT
        _ = add(sums[BIT], ~spread(ends.y, u32(BIT)), &is_beyond); // each BIT
        found |= is_at_least & ~is_beyond;
    }
    return found;
}

// Applies the rule to one word, given its sums, and writes its next states.
fn store(sums: Sums, y: i32, column: i32) {
    var state: array<u32, PLANES>;
    var occupied = 0u;
    var is_last = ~0u;
    state[PLANE] = word_at(y, PLANE, column); // each PLANE
    occupied |= state[PLANE]; // each PLANE
    is_last &= ~(state[PLANE] ^ spread(LAST_STATE, u32(PLANE))); // each PLANE

    let born = ~occupied & in_ranges(sums, 2 * TAPS, BIRTHS);
    let survives = alive(y, column) & in_ranges(sums, 2 * TAPS + BIRTHS, SURVIVALS);
    var carry = born | (occupied & ~survives);
    var kept = survives | ~is_last;
    let cells = job.width - 32 * column;
    if cells < 32 {
        kept &= (1u << u32(max(0, cells))) - 1u;
    }
    if HAS_MASK {
        kept &= ~word_at(y, PLANES, column);
    }
    state[PLANE] = add(state[PLANE], 0u, &carry) & kept; // each PLANE
    next[word_index(y, job.band_rows, PLANE, column)] = state[PLANE]; // each PLANE
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let thread = THREADS * job.first_group + i32(id.x);
    let column = thread % job.stride;
    let top = STRIP * (thread / job.stride);
    if top >= job.band_rows {
        return;
    }
    var sums: Sums;
    if job.first_turn == 0 {
        sums[BIT] = spread(START, u32(BIT)); // each BIT
    } else {
        sums[BIT] = paused[BITS * thread + BIT]; // each BIT
    }
    let start = top - 2 * RADIUS;
    let end = min(start + job.end_turn, job.band_rows);
    for (var y = start + job.first_turn; y < end; y++) {
        sums = next_sums(sums, 32 * column, y, top - RADIUS);
        if y >= top {
            store(sums, y, column);
        }
    }
    if job.end_turn < 2 * RADIUS + STRIP {
        paused[BITS * thread + BIT] = sums[BIT]; // each BIT
    }
}
