"""Runs the commands in the comments of models, and checks what they give: run_cases.py CDAE FOLDER [FLAG...]

    #> run --until 2                   runs `CDAE run MODEL --until 2`, which must exit with 0
    #= exit: 2                         or with this
    #= at 2: x = 0.25 +- 1e-7          the row whose first column is 2
    #= always: gap = 0 +- 1e-9         every row
    #= peak: gap > 1e-6                a column's largest size (> or <)
    #= rows: 3
    #= json: A.1.0 = -9.81 +- 1e-9     a path into the JSON
    #= eigenvalues: 2j, -2j +- 1e-8    in any order
    #= says: rod                       in the message, apart from its echo of the line
The FLAGs are added to each `run` that is to succeed and chooses neither a form nor a solver.
"""
import csv
import json
import math
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Case:
    model: Path
    words: list[str]
    status: int = 0
    claims: list[tuple[str, str]] = field(default_factory=list)


class Wrong(Exception):
    pass


def require(holds: bool, found: object) -> None:
    if not holds:
        raise Wrong(f"found {found}")


def read_cases(model: Path) -> list[Case]:
    cases: list[Case] = []
    for line in model.read_text(encoding="utf-8-sig").splitlines():
        if line.startswith("#>"):
            cases.append(Case(model, shlex.split(line[2:])))
        elif line.startswith("#= exit:"):
            cases[-1].status = int(line.split(":")[1])
        elif line.startswith("#="):
            kind, claim = line[2:].split(":", 1)
            cases[-1].claims.append((kind.strip(), claim.strip()))
    if not cases:
        sys.exit(f"{model} has no command")
    return cases


def column(out: str, name: str, at: float | None = None) -> list[float]:
    header, *rows = csv.reader(out.splitlines())
    index = header.index(name)
    values = [float(row[index]) for row in rows if at is None or math.isclose(float(row[0]), at, abs_tol=1e-15)]
    require(bool(values), "no such row")
    return values


def check_equality(kind: str, claim: str, out: str) -> None:
    name, _, wanted, *margin = claim.split()
    if kind == "json":
        node = json.loads(out)
        for key in name.split("."):
            node = node[int(key) if isinstance(node, list) else key]
        values = [node]
    else:
        values = column(out, name, None if kind == "always" else float(kind.removeprefix("at")))
    for value in values:
        require(abs(value - float(wanted)) <= float(margin[1] if margin else 0), value)


def check_eigenvalues(claim: str, out: str) -> None:
    listed, margin = claim.split("+-")
    wanted = [complex(each) for each in listed.split(",")]
    left = [complex(*pair) for pair in json.loads(out)["eigenvalues"]]
    require(len(left) == len(wanted), left)
    for value in wanted:
        left.sort(key=lambda found: abs(found - value))
        nearest = left.pop(0)
        require(abs(nearest - value) <= float(margin), nearest)


def check_rows(case: Case, out: str) -> None:
    rows = [[float(cell) for cell in row] for row in csv.reader(out.splitlines()[1:])]
    require(bool(rows) and all(math.isfinite(cell) for row in rows for cell in row), "no rows, or a NaN")
    if "--until" in case.words and "\nstop when" not in case.model.read_text(encoding="utf-8-sig"):
        until = float(case.words[case.words.index("--until") + 1])
        require(math.isclose(rows[-1][0], until, rel_tol=1e-12), f"the last row at {rows[-1][0]}")


def check(case: Case, kind: str, claim: str, out: str, err: str) -> None:
    if kind == "whole":
        check_rows(case, out)
    elif kind == "says":
        require(claim.lower() in re.sub(r"(?m)^.*\n *\^|^.*?error:", "", err).lower(), err)
    elif kind == "rows":
        require(out.count("\n") - 1 == int(claim), out.count("\n") - 1)
    elif kind == "peak":
        name, relation, bound = claim.split()
        peak = max(abs(value) for value in column(out, name))
        require({">": peak > float(bound), "<": peak < float(bound)}[relation], peak)
    elif kind == "eigenvalues":
        check_eigenvalues(claim, out)
    else:
        check_equality(kind, claim, out)


def faults(program: str, case: Case, flags: list[str]) -> list[str]:
    command, *rest = case.words
    takes_flags = command == "run" and case.status == 0 and not {"--form", "--solver"} & set(rest)
    words = [program, command, str(case.model), *rest, *(flags if takes_flags else [])]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, timeout=300)
    if done.returncode != case.status:
        return [f"{shlex.join(words)}: exit {done.returncode}, not {case.status}: {done.stderr}"]
    gives_rows = command in ("run", "inverse") and case.status == 0 and "--json" not in rest
    found = []
    for kind, claim in case.claims + [("whole", "finite rows to the end")] * gives_rows:
        try:
            check(case, kind, claim, done.stdout, done.stderr)
        except (Wrong, LookupError, TypeError, ValueError) as error:
            found.append(f"{shlex.join(words)}: wanted {kind}: {claim}; {error}")
    return found


def main() -> int:
    program, folder, *flags = sys.argv[1:]
    cases = [case for model in sorted(Path(folder).glob("*.cdae")) for case in read_cases(model)]
    with ThreadPoolExecutor(2) as workers:
        failed = [found for found in workers.map(lambda case: faults(program, case, flags), cases) if found]
    for found in failed:
        print(*found, sep="\n")
    print(f"{len(cases) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
