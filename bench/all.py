"""Every benchmark in turn: `./dev bench all`. It takes about three hours.

proof.real_cheats, proof.audited, proof.patches and real_projects are left out, since they need clones that you name.
So is agents, which measures nothing.
"""

import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as downloads:
    benchmarks = [
        *(
            ["loop"],
            ["hook"],
            ["long_runs"],
            ["server"],
            ["night"],
            ["panel"],
            ["workers"],
            ["workers", "chaos"],
            ["limits"],
            ["soak"],
            ["proof.no_change"],
        ),
        *(["proof.faked", corpus] for corpus in ("known", "unseen", "last", "honest")),
        *([f"proof.{name}", f"{downloads}/{name}"] for name in ("commits", "cost")),
        *(["proof.selection", f"{downloads}/commits", each] for each in ("commits", "cheats", "faults")),
    ]
    failed = []
    for name, *arguments in benchmarks:
        print(f"\n## {name}", *arguments, "\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"bench.{name}", *arguments]):
            failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
