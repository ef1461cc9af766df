// Advances one band of a board by several generations.
//
// A workgroup loads a tile of COLUMNS words by STRIPS * ROWS rows. Each thread keeps a strip of
// ROWS words in registers, and shows it to its neighbours through workgroup memory. The tile's rim
// goes stale by a cell each generation, so only its middle is stored: all but the outer word on
// either side, and HALO rows at the top and bottom.
//
//   ┌───┬───────────────────┬───┐
//   │   │     HALO rows     │   │
//   │   ├───────────────────┤   │    Tiles overlap, so that their middles cover the band
//   │   │      stored       │   │    and no workgroup waits for another.
//   │   ├───────────────────┤   │
//   │   │     HALO rows     │   │
//   └───┴───────────────────┴───┘
//
// `circuit_kernel.py` puts the constants and the rule before this text:
//   Word                                        a u32 for each plane
//   along_row(west, centre, east, odd, odd_row) -> Sums
//   across_rows(above, middle, below, odd) -> Word
// It also repeats each line marked `each ROW` once for every row of a strip, and likewise for
// `each PLANE`. wgpu guards every loop with a counter, which can keep a driver from unrolling it.
// With loops, the strip would stay out of registers, and each load would wait for the one before.

struct Job {
    width: i32,
    stride: i32,      // Words in one plane of a row. The planes of a row lie end to end.
    board_rows: i32,
    band_top: i32,
    band_rows: i32,
    rows_above: i32,  // The heights of the neighbouring bands.
    rows_below: i32,
    first_tile: i32,  // The first row of tiles in this dispatch.
    generations: u32,
    odd: u32,         // 1 if the starting generation is odd.
};

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read> above: array<u32>;
@group(0) @binding(2) var<storage, read> band: array<u32>;
@group(0) @binding(3) var<storage, read> below: array<u32>;
@group(0) @binding(4) var<storage, read_write> next: array<u32>;

var<workgroup> tile: array<array<array<Word, COLUMNS>, ROWS>, STRIPS>;

// Returns a remainder that is never negative. Drivers disagree about % of a negative number.
fn modulo(value: i32, divisor: i32) -> i32 {
    let rest = i32(u32(abs(value)) % u32(divisor));
    return select(rest, divisor - rest, value < 0 && rest != 0);
}

// Returns the index of a word in a band of `rows` rows. Any mask follows the cells, and is
// addressed as the plane numbered PLANES.
fn word_index(row: i32, rows: i32, plane: i32, column: i32) -> i32 {
    let line = select(row * PLANES + plane, rows * PLANES + row, HAS_MASK && plane == PLANES);
    return line * job.stride + column;
}

// Returns a word of the band, or of the band above or below if row y lies there.
fn word_at(y: i32, plane: i32, column: i32) -> u32 {
    if y < 0 {
        return above[word_index(modulo(y, job.rows_above), job.rows_above, plane, column)];
    }
    if y >= job.band_rows {
        let row = modulo(y - job.band_rows, job.rows_below);
        return below[word_index(row, job.rows_below, plane, column)];
    }
    return band[word_index(y, job.band_rows, plane, column)];
}

// Returns a word that may cross the seam of a torus, pieced together from wherever its cells are.
fn wrapped(y: i32, plane: i32, column: i32) -> u32 {
    var word = 0u;
    var x = modulo(32 * column, job.width);
    for (var filled = 0; filled < 32;) {
        let count = min(32 - max(filled, x & 31), job.width - x);
        word |= extractBits(word_at(y, plane, x >> 5), u32(x & 31), u32(count)) << u32(filled);
        filled += count;
        x = select(x + count, 0, x + count == job.width);
    }
    return word;
}

// Returns the bits of this column's words that lie on the board.
fn cells_in_column(column: i32) -> u32 {
    let count = u32(clamp(job.width - 32 * column, 0, 32));
    return select(extractBits(~0u, 0u, count), 0u, column < 0);
}

// Returns the bits of a word in row y that may be alive. `inside` comes from cells_in_column.
fn may_live(y: i32, inside: u32) -> u32 {
    return select(select(0u, inside, u32(job.band_top + y) < u32(job.board_rows)), ~0u, WRAP);
}

// Returns all ones if y is an odd row of the board, and otherwise 0.
fn odd_row(y: i32) -> u32 {
    return 0u - u32((job.band_top + y) & 1);
}

fn load_plane(y: i32, plane: i32, column: i32, inside: u32) -> u32 {
    if WRAP && inside != ~0u {
        return wrapped(y, plane, column);
    }
    if may_live(y, inside) != 0u {
        return word_at(y, plane, column);
    }
    return 0u;
}

fn load(y: i32, column: i32, inside: u32) -> Word {
    var word: Word;
    for (var plane = 0; plane < PLANES; plane++) {
        word[plane] = load_plane(y, plane, column, inside);
    }
    return word;
}

// Loads a word that lies wholly within the band. Unlike `load`, it has no branch and no loop.
fn load_inner(y: i32, column: i32) -> Word {
    var word: Word;
    word[PLANE] = band[(y * PLANES + PLANE) * job.stride + column]; // each PLANE
    return word;
}

@compute @workgroup_size(COLUMNS, STRIPS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let x = i32(thread.x);
    let strip = i32(thread.y);
    let west = max(x - 1, 0);
    let east = min(x + 1, COLUMNS - 1);
    let north = max(strip - 1, 0);
    let south = min(strip + 1, STRIPS - 1);
    let column = i32(group.x) * (COLUMNS - 2) + x - 1;
    let tile_top = (job.first_tile + i32(group.y)) * (STRIPS * ROWS - 2 * HALO) - HALO;
    let top = tile_top + strip * ROWS;
    let inside = cells_in_column(column);

    var own: array<Word, ROWS>;
    var mask: array<u32, ROWS>;
    if inside == ~0u && top >= 0 && top + ROWS <= job.band_rows {
        // Nearly every strip of a large board takes this path, whose loads all run together.
        own[ROW] = load_inner(top + ROW, column); // each ROW
        tile[strip][ROW][x] = own[ROW]; // each ROW
        if HAS_MASK {
            mask[ROW] = band[word_index(top + ROW, job.band_rows, PLANES, column)]; // each ROW
        }
    } else if 32 * (column - 1) < job.width {
        // Beyond the first word past the end, nothing can reach the board in time.
        if HAS_MASK {
            // The mask is loaded by way of the tile, since a loop cannot index registers.
            for (var row = 0; row < ROWS; row++) {
                tile[strip][row][x][0] = load_plane(top + row, PLANES, column, inside);
            }
            mask[ROW] = tile[strip][ROW][x][0]; // each ROW
        }
        for (var row = 0; row < ROWS; row++) {
            tile[strip][row][x] = load(top + row, column, inside);
        }
        own[ROW] = tile[strip][ROW][x]; // each ROW
    }
    workgroupBarrier();

    for (var done = 0u; done < job.generations; done++) {
        let odd = 0u - ((job.odd + done) & 1u);
        // sums[n] holds the sums along the strip's row n - 1.
        var sums: array<Sums, ROWS + 2>;
        sums[0] = along_row(tile[north][ROWS - 1][west], tile[north][ROWS - 1][x], tile[north][ROWS - 1][east], odd, odd_row(top - 1));
        sums[ROW + 1] = along_row(tile[strip][ROW][west], own[ROW], tile[strip][ROW][east], odd, odd_row(top + ROW)); // each ROW
        sums[ROWS + 1] = along_row(tile[south][0][west], tile[south][0][x], tile[south][0][east], odd, odd_row(top + ROWS));
        own[ROW] = masked(across_rows(sums[ROW], sums[ROW + 1], sums[ROW + 2], odd), may_live(top + ROW, inside) & ~mask[ROW]); // each ROW
        workgroupBarrier();
        tile[strip][ROW][x] = own[ROW]; // each ROW
        workgroupBarrier();
    }

    if x == 0 || x == COLUMNS - 1 || inside == 0u {
        return;
    }
    let end = min(min(top + ROWS, tile_top + STRIPS * ROWS - HALO), job.band_rows);
    for (var y = max(top, tile_top + HALO); y < end; y++) {
        for (var plane = 0; plane < PLANES; plane++) {
            next[(y * PLANES + plane) * job.stride + column] = tile[strip][y - top][x][plane] & inside;
        }
    }
}
