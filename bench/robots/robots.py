#!/usr/bin/env python3
"""Writes the same robot as NAME.cdae, NAME.urdf and NAME.xml (MJCF), and its start as NAME.start.

    robots.py FOLDER NAME...   NAME is arm7, humanoid30, humanoid40 or chainN; with an ending, only that is written

Every link's frame lies at its joint, and is parallel to the world's in the pose as built. NAME.start has the lines
"base x y z vx vy vz wx wy wz", "joint NAME angle rate" and "watch LINK x y z" (in the link's frame).
"""
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Vector = tuple[float, ...]
Row = tuple[Vector, Vector, float, float, Vector]  # a link's offset, axis, mass, height of its centre, and box
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@dataclass
class Link:
    name: str
    parent: "Link | None"
    offset: Vector  # of the joint, from the parent's
    axis: Vector | None  # None: a floating base, whose centre must be its origin
    mass: float
    centre: Vector
    inertia: Vector  # xx yy zz xy xz yz, about the centre
    angle: float = 0
    rate: float = 0
    origin: Vector = field(init=False)

    def __post_init__(self) -> None:
        self.origin = add(self.parent.origin, self.offset) if self.parent else self.offset


@dataclass
class Robot:
    links: list[Link]  # depth first
    watched: list[tuple[Link, Vector]]  # each point in its link's frame
    until: float
    base_rates: Vector = ()


def add(a: Vector, b: Vector) -> Vector:
    return tuple(x + y for x, y in zip(a, b))


def words(values: Iterable[float], between: str = " ") -> str:
    return between.join(repr(float(x)) for x in values)


def solid(mass: float, x: float, y: float, z: float) -> Vector:
    """A box's inertia, with small products as real links have."""
    xx, yy, zz = (mass * (a * a + b * b) / 12 for a, b in ((y, z), (x, z), (x, y)))
    least = min(xx, yy, zz)
    return xx, yy, zz, 0.03 * least, -0.05 * least, 0.04 * least


def arm7() -> Robot:
    """The size and layout of a 7-axis collaborative arm: 1.3 m, 26 kg."""
    rows = [(0.1575, Z, 5.8, (0.001, -0.03, 0.12), (0.13, 0.14, 0.24), 0.3),
            (0.2025, Y, 6.3, (0.0003, 0.042, 0.059), (0.13, 0.14, 0.22), 0.6),
            (0.2045, Z, 3.5, (0.001, 0.03, 0.13), (0.12, 0.13, 0.26), -0.4),
            (0.2155, Y, 3.5, (0.001, -0.034, 0.067), (0.11, 0.12, 0.21), 0.9),
            (0.1845, Z, 3.5, (0.0001, 0.021, 0.076), (0.10, 0.11, 0.17), 0.5),
            (0.2155, Y, 1.8, (0.001, 0.0006, 0.0004), (0.11, 0.12, 0.13), -0.7),
            (0.081, Z, 1.2, (0.002, 0.001, 0.02), (0.07, 0.08, 0.07), 0.2)]
    links: list[Link] = []
    for k, (rise, axis, mass, centre, box, angle) in enumerate(rows, 1):
        parent = links[-1] if links else None
        links.append(Link(f"link{k}", parent, (0, 0, rise), axis, mass, centre, solid(mass, *box), angle))
    return Robot(links, [(links[-1], (0.05, 0, 0.1))], 1)


def humanoid(fingers: bool) -> Robot:
    """A floating pelvis, legs of 6 joints, a waist of 2, arms of 7 and a neck of 2. It is thrown with every joint
    turning, since a free fall from rest moves no joint. That is 30 joints, or 40 with two fingers on each hand."""
    pelvis = Link("pelvis", None, (0, 0, 1), None, 8, (0, 0, 0), solid(8, 0.18, 0.28, 0.16))
    links = [pelvis]
    watched: list[tuple[Link, Vector]] = []

    def limb(name: str, parent: Link, rows: Sequence[Row], side: int = 1) -> Link:
        for k, (offset, axis, mass, drop, box) in enumerate(rows, 1):
            n = len(links)
            parent = Link(f"{name}{k}", parent, (offset[0], side * offset[1], offset[2]), axis, mass,
                          (0.005, side * 0.004, drop), solid(mass, *box), 0.4 * math.sin(1.7 * n + 0.5),
                          math.cos(2.3 * n))
            links.append(parent)
        watched.append((parent, (0.08, 0.02, -0.03)))
        return parent

    motor = (0.09, 0.08, 0.1)
    leg = [((0, 0.09, -0.08), Z, 1.5, -0.02, motor), ((0, 0, -0.05), X, 1.5, -0.01, motor),
           ((0, 0.02, -0.03), Y, 5.5, -0.18, (0.13, 0.12, 0.38)), ((0, 0, -0.38), Y, 3.2, -0.16, (0.1, 0.09, 0.38)),
           ((0, 0, -0.38), Y, 0.6, -0.005, motor), ((0, 0, -0.02), X, 1.1, -0.04, (0.22, 0.1, 0.05))]
    arm = [((0, 0.17, 0.3), Y, 1.0, 0, motor), ((0, 0.06, 0), X, 0.9, -0.02, motor),
           ((0, 0, -0.08), Z, 1.6, -0.1, (0.08, 0.07, 0.22)), ((0.02, 0, -0.2), Y, 0.9, -0.04, motor),
           ((-0.02, 0, -0.1), Z, 0.9, -0.07, (0.07, 0.06, 0.15)), ((0, 0, -0.15), Y, 0.4, -0.01, motor),
           ((0, 0, -0.03), X, 0.6, -0.06, (0.08, 0.04, 0.14))]
    limb("left_leg", pelvis, leg)
    limb("right_leg", pelvis, leg, -1)
    chest = limb("waist", pelvis, [((0, 0, 0.1), Z, 2, 0.02, motor), ((0, 0, 0.05), Y, 16, 0.18, (0.2, 0.32, 0.38))])
    digit = (0.02, 0.02, 0.04)
    for name, side in (("left", 1), ("right", -1)):
        hand = limb(f"{name}_arm", chest, arm, side)
        if fingers:
            limb(f"{name}_thumb", hand, [((0.03, 0, -0.05), axis, 0.05, -0.02, digit) for axis in (X, Y)], side)
            limb(f"{name}_finger", hand, [((0, 0, -0.05), Y, 0.05, -0.02, digit)] * 3, side)
    limb("neck", chest, [((0, 0, 0.4), Z, 0.6, 0.02, motor), ((0, 0, 0.05), Y, 2.5, 0.08, (0.17, 0.15, 0.2))])
    return Robot(links, watched, 1, (0.5, 0.1, 2, 0.3, -0.5, 0.4))


def chain(n: int) -> Robot:
    """As bench/peers/hinged_chain.cdae: 1 m and 1 kg, hinges along y and x in turn, let go with a kink."""
    links: list[Link] = []
    across = 1 / (12 * n**3)
    for k in range(1, n + 1):
        links.append(Link(f"link{k}", links[-1] if links else None, (0, 0, -(k > 1) / n), Y if k % 2 else X, 1 / n,
                          (0, 0, -0.5 / n), (across, across, 0.1 * across, 0, 0, 0), {1: 0.5, 2: 0.3}.get(k, 0)))
    return Robot(links, [(links[-1], links[-1].centre)], 1 if n <= 100 else 0.05)


def robot(name: str) -> Robot:
    if name.startswith("chain"):
        return chain(int(name[5:]))
    return arm7() if name == "arm7" else humanoid({"humanoid30": False, "humanoid40": True}[name])


def as_cdae(robot: Robot) -> list[str]:
    def vector(values: Vector) -> str:
        return f"[{words(values, ', ')}]"
    lines = ["gravity [0, 0, -9.81]"]
    for link in robot.links:
        xx, yy, zz, xy, xz, yz = link.inertia
        rows = ", ".join(map(vector, ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz))))
        inertia = f"[{rows}]" if xy or xz or yz else vector((xx, yy, zz))
        centre = vector(add(link.origin, link.centre))
        lines.append(f"body {link.name}(mass = {link.mass!r}, inertia = {inertia}, at = {centre})")
        if link.axis:
            parent = link.parent.name if link.parent else "ground"
            lines.append(f"joint {link.name}_j = revolute({parent}, {link.name}, "
                         f"at = {vector(link.origin)}, axis = {vector(link.axis)})")
    lines += [f"output watched[{k}] = point({link.name}, {vector(add(link.origin, point))})"
              for k, (link, point) in enumerate(robot.watched, 1)]
    for link in robot.links:
        if not link.axis:
            lines += [f"start {link.name}.pos = {vector(link.origin)}", f"start {link.name}.rpy = [0, 0, 0]",
                      f"start {link.name}.pos' = {vector(robot.base_rates[:3])}",
                      f"start {link.name}.omega = {vector(robot.base_rates[3:])}"]
        lines += [f"start {link.name}_j.angle{mark} = {value!r}"
                  for mark, value in (("", link.angle), ("'", link.rate)) if value]
    return [*lines, f"duration {robot.until}"]


def as_urdf(robot: Robot) -> list[str]:
    lines = ['<robot name="robot">', *([] if robot.base_rates else ['<link name="world"/>'])]
    for link in robot.links:
        inertia = " ".join(f'i{key}="{float(x)!r}"' for key, x in zip("xx yy zz xy xz yz".split(), link.inertia))
        lines.append(f'<link name="{link.name}"><inertial><origin xyz="{words(link.centre)}"/>'
                     f'<mass value="{link.mass!r}"/><inertia {inertia}/></inertial></link>')
        if link.axis:  # "continuous" would be stored as a cosine and a sine, so the limits are only very wide
            parent = link.parent.name if link.parent else "world"
            lines.append(f'<joint name="{link.name}_j" type="revolute"><parent link="{parent}"/>'
                         f'<child link="{link.name}"/><origin xyz="{words(link.offset)}"/>'
                         f'<axis xyz="{words(link.axis)}"/>'
                         '<limit lower="-1e6" upper="1e6" effort="1e6" velocity="1e6"/></joint>')
    return [*lines, "</robot>"]


def principal(inertia: Vector) -> tuple[Iterable[float], Iterable[float]]:
    """Principal values and the quaternion of their axes, to rounding: MuJoCo's own `fullinertia` is less exact."""
    import numpy as np
    from scipy.spatial.transform import Rotation
    xx, yy, zz, xy, xz, yz = inertia
    if not (xy or xz or yz):
        return (xx, yy, zz), (1, 0, 0, 0)
    values, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return values, np.roll(Rotation.from_matrix(axes * np.linalg.det(axes)).as_quat(), 1)


def as_mjcf(robot: Robot) -> list[str]:
    lines = ['<mujoco><option integrator="RK4" gravity="0 0 -9.81">'
             '<flag contact="disable" constraint="disable"/></option>',
             '<size memory="200M"/><worldbody>']
    nest: list[Link] = []
    for link in robot.links:
        while nest and nest[-1] is not link.parent:
            nest.pop()
            lines.append("</body>")
        nest.append(link)
        values, quat = principal(link.inertia)
        joint = f'<joint name="{link.name}_j" axis="{words(link.axis)}"/>' if link.axis else "<freejoint/>"
        lines.append(f'<body name="{link.name}" pos="{words(link.offset)}">'
                     f'<inertial pos="{words(link.centre)}" quat="{words(quat)}" mass="{link.mass!r}" '
                     f'diaginertia="{words(values)}"/>{joint}')
    return [*lines, "</body>" * len(nest), "</worldbody></mujoco>"]


def as_start(robot: Robot) -> list[str]:
    base = [f"base {words(robot.links[0].origin + robot.base_rates)}"] if robot.base_rates else []
    return [*base, *(f"joint {link.name}_j {words((link.angle, link.rate))}" for link in robot.links if link.axis),
            *(f"watch {link.name} {words(point)}" for link, point in robot.watched)]


def write(folder: Path, name: str) -> Robot:
    name, _, only = name.partition(".")
    made = robot(name)
    for ending, form in (("cdae", as_cdae), ("urdf", as_urdf), ("xml", as_mjcf), ("start", as_start)):
        if only in ("", ending):
            Path(folder, f"{name}.{ending}").write_text("\n".join(form(made)) + "\n")
    return made


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for wanted in sys.argv[2:]:
        write(Path(sys.argv[1]), wanted)
