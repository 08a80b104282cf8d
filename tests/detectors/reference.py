"""The part model written plainly and slowly, to check the compiled kernels against."""

import numpy as np

MIRROR = [*range(9, -1, -1), *range(17, 9, -1), 18, *range(26, 18, -1), 29, 30, 27, 28, 31]


def features(image, cell):
    """Shape (rows, columns, 32), the outermost ring of cells included."""
    pixels = image[..., ::-1].astype(float)
    rows, columns = (int(size / cell + 0.5) for size in pixels.shape[:2])
    angles = np.radians(np.arange(9) * 20)
    histogram = np.zeros((rows + 2, columns + 2, 18))
    for y in range(1, min(pixels.shape[0], rows * cell) - 1):
        for x in range(1, min(pixels.shape[1], columns * cell) - 1):
            dx, dy = pixels[y, x + 1] - pixels[y, x - 1], pixels[y + 1, x] - pixels[y - 1, x]
            colour = np.argmax(dx**2 + dy**2)
            along = np.round(dx[colour] * np.cos(angles) + dy[colour] * np.sin(angles), 9)
            axis = np.argmax(abs(along))
            direction = axis + 9 * (along[axis] < 0)
            (row, down), (column, right) = (divmod((p + 0.5) / cell + 0.5, 1) for p in (y, x))
            shares = np.outer([1 - down, down], [1 - right, right])
            near = np.s_[int(row) : int(row) + 2, int(column) : int(column) + 2, direction]
            histogram[near] += shares * np.hypot(dx[colour], dy[colour])
    signed = histogram[1:-1, 1:-1]
    sign_free = signed[..., :9] + signed[..., 9:]
    energy = (sign_free**2).sum(axis=2)

    result = outside(rows, columns)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            blocks = [(y, x), (y - 1, x), (y, x - 1), (y - 1, x - 1)]
            scale = np.array(
                [(energy[i : i + 2, j : j + 2].sum() + 1e-4) ** -0.5 for i, j in blocks]
            )
            clipped = np.minimum(np.outer(scale, np.r_[signed[y, x], sign_free[y, x]]), 0.2)
            result[y, x] = np.r_[clipped.sum(axis=0) / 2, 0.2357 * clipped[:, :18].sum(axis=1), 0]
    return result


def outside(rows, columns):
    cells = np.zeros((rows, columns, 32))
    cells[..., 31] = 1
    return cells


def response(cells, weights, x, y):
    """A filter with its top left at cell (x, y), which may lie outside."""
    ys, xs = np.indices(weights.shape[:2]) + np.reshape([y, x], (2, 1, 1))
    inside = (ys >= 0) & (ys < len(cells)) & (xs >= 0) & (xs < cells.shape[1])
    under = outside(*weights.shape[:2])
    under[inside] = cells[ys[inside], xs[inside]]
    return (under * weights).sum()


def window(component, root_cells, part_cells, x, y, mirrored):
    """One window's block scores by name, and where each part lies, in part cells."""

    def turn(weights):
        return weights[:, ::-1, MIRROR] if mirrored else weights

    def named(name):
        if mirrored:
            return name.replace("left", "*").replace("right", "left").replace("*", "right")
        return name

    scores, places = {}, {}
    for b in component.layout.root_blocks:
        piece = turn(component.root)[b.y : b.y + b.height, b.x : b.x + b.width]
        scores[b.name] = response(root_cells, piece, x + b.x, y + b.y)
    for role, weights, (rest_x, rest_y), (a, b, c, d), offset in zip(
        component.layout.part_roles,
        component.parts,
        component.anchors,
        component.deformation,
        component.offsets,
        strict=True,
    ):
        if mirrored:
            rest_x, b = 2 * component.root.shape[1] - weights.shape[1] - rest_x, -b
        tried = {}
        for dy in range(-4, 5):
            for dx in range(-4, 5):
                place = (2 * x + rest_x + dx, 2 * y + rest_y + dy)
                cost = a * dx * dx + b * dx + c * dy * dy + d * dy
                tried[place] = response(part_cells, turn(weights), *place) - cost
        places[named(role)] = max(tried, key=tried.get)
        scores[named(role)] = max(tried.values()) + offset
    return scores, places
