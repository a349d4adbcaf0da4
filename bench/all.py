"""Every benchmark in turn: `./dev bench all`. It takes about two hours."""

import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as downloads:
    benchmarks = [
        *(
            ["loop"],
            ["long_runs"],
            ["server"],
            ["night"],
            ["panel"],
            ["workers"],
            ["workers", "chaos"],
            ["limits"],
            ["soak"],
        ),
        *(["proof.faked", corpus] for corpus in ("known", "unseen", "last", "honest")),
        ["proof.honest", downloads],
    ]
    failed = []
    for name, *arguments in benchmarks:
        print(f"\n## {name}", *arguments, "\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"bench.{name}", *arguments]):
            failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
