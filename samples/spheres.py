"""Renders spheres.png, the sample picture, and spheres.csv, the boxes around its spheres."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]

WIDTH, HEIGHT, RAYS_A_SIDE = 768, 512, 3
EYE = np.array([0.0, 2.0, -7.0])
SUN = np.array([-0.48, 0.64, -0.6])


class Sphere(NamedTuple):
    name: str
    x: float
    z: float
    radius: float
    colour: tuple[float, float, float]
    mirroring: float


SPHERES = [
    Sphere("mirror", 0.2, 2.2, 1.5, (0.6, 0.62, 0.66), 0.8),
    Sphere("ball", -2.1, 0.2, 0.9, (0.8, 0.05, 0.04), 0.12),
    Sphere("ball", 2.3, -0.3, 0.75, (0.03, 0.2, 0.8), 0.12),
    Sphere("marble", -0.6, -1.7, 0.36, (0.95, 0.6, 0.03), 0.2),
    Sphere("marble", 0.8, -1.9, 0.3, (0.05, 0.55, 0.15), 0.2),
]
CENTRES = np.array([(sphere.x, sphere.radius, sphere.z) for sphere in SPHERES])
RADII = np.array([sphere.radius for sphere in SPHERES])
FLOOR = len(SPHERES)


def dot(a: Array, b: Array) -> Array:
    product: Array = np.sum(a * b, axis=-1, keepdims=True)
    return product


def distances(origin: Array, direction: Array) -> Array:
    """To each sphere and then to the floor; infinite for a miss."""
    offset = CENTRES - origin[:, None]
    along = dot(offset, direction[:, None])[..., 0]
    to_spheres = along - np.sqrt(along**2 - dot(offset, offset)[..., 0] + RADII**2)
    to_all = np.column_stack([to_spheres, -origin[:, 1] / direction[:, 1]])
    return np.where(to_all > 1e-6, to_all, np.inf)


def trace(origin: Array, direction: Array, bounces: int) -> Array:
    reach = distances(origin, direction)
    hit, distance = reach.argmin(axis=1), reach.min(axis=1, keepdims=True)
    sky = 0.9 - np.sqrt(np.abs(direction[:, 1:2])) * np.array([0.95, 0.7, 0.15])
    point = origin + direction * np.minimum(distance, 1e4)
    on_floor, sphere = (hit == FLOOR)[:, None], hit % FLOOR
    normal = np.where(on_floor, [0, 1, 0], (point - CENTRES[sphere]) / RADII[sphere, None])
    checker = 0.12 + 0.68 * (np.floor(point[:, ::2] * 1.5).sum(axis=1, keepdims=True) % 2)
    paint = np.where(on_floor, checker, np.array([s.colour for s in SPHERES])[sphere])
    is_lit = np.isinf(distances(point, SUN[None]).min(axis=1, keepdims=True))
    mirrored = direction - 2 * dot(direction, normal) * normal
    gloss = ~on_floor * np.clip(dot(mirrored, SUN), 0, 1) ** 80
    colour = paint * 0.25 + is_lit * (paint * np.maximum(dot(normal, SUN), 0) + gloss)
    if bounces:
        share = np.where(on_floor, 0.1, np.array([s.mirroring for s in SPHERES])[sphere, None])
        colour += share * (trace(point, mirrored, bounces - 1) - colour)
    hazy: Array = sky + (colour - sky) * np.exp(-((distance / 45) ** 2))
    return np.where(np.isinf(distance), sky, hazy)


def main() -> None:
    y, x = (np.indices((HEIGHT * RAYS_A_SIDE, WIDTH * RAYS_A_SIDE)) + 0.5) / RAYS_A_SIDE
    rays = np.dstack([x - WIDTH / 2, HEIGHT * 0.22 - y, np.full_like(x, 750)]).reshape(-1, 3)
    rays /= np.sqrt(dot(rays, rays))
    eyes = np.broadcast_to(EYE, rays.shape)
    light = np.clip(trace(eyes, rays, 2), 0, 1).reshape(HEIGHT, RAYS_A_SIDE, WIDTH, RAYS_A_SIDE, 3)
    pixels = np.rint(255 * light.mean(axis=(1, 3)) ** (1 / 2.2)).astype(np.uint8)
    Image.fromarray(pixels).save(Path(__file__).with_suffix(".png"), optimize=True)

    rows = ["class,xmin,ymin,xmax,ymax"]
    for sphere, reach in zip(SPHERES, distances(eyes, rays).T, strict=False):
        xs, ys = x.ravel()[np.isfinite(reach)], y.ravel()[np.isfinite(reach)]
        rows.append(f"{sphere.name},{xs.min():.0f},{ys.min():.0f},{xs.max():.0f},{ys.max():.0f}")
    Path(__file__).with_suffix(".csv").write_text("\n".join(rows) + "\n")


with np.errstate(all="ignore"):
    main()
