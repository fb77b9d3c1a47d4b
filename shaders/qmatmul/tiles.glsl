// The tile of the output that a group takes, and its share of k. tiling.h is the host's side.
struct Tile {
    uint first_row;
    uint first_column;
    uint split;
    uint first_slice;
    uint end_slice; // at or before first_slice in a group that has no tile
};

// Groups that are next to each other read the same weights.
Tile find_tile(uint rows, uint columns) {
    uint column_tiles = (n + columns - 1) / columns;
    uint row_tiles = (m + rows - 1) / rows;
    uint group = flat_group();
    uint split = group / column_tiles / row_tiles;
    return Tile(group / column_tiles % row_tiles * rows, group % column_tiles * columns, split,
                split * split_slices, min(slices, (split + 1) * split_slices));
}

// Each split has a whole copy of the output.
uint output_at(Tile tile, uint row, uint column) {
    return (tile.split * n + tile.first_column + column) * m + tile.first_row + row;
}

void store_output(Tile tile, uint row, uint column, float sum) {
    if (tile.first_row + row < m && tile.first_column + column < n)
        outputs[output_at(tile, row, column)] = sum;
}
