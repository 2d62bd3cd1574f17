"""Writes every kind of report, loads each in Chromium, and fails on anything that a reader would trip over."""

import argparse
import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"
NAMES = ["<script>document.title=1</script>", "a & b <i>", "Größe", "a_very_long_name_" * 5, "=1+1"]

REPORTS = {
    "fit-5": "fit five.csv -y y --select bic --nbest 2",
    "fit-near-5": "fit five.csv -y y --select aicc --within 6",
    "fit-1000": "fit wide.csv -y y --work-limit 0.2",
    "fit-lasso-1000": "fit wide.csv -y y --method lasso --select cv",
    "fit-stable-1000": "fit wide.csv -y y --method forward --select stability",
    "fit-logistic": "fit birthwt.csv -y low --family logistic --exclude bwt --method enet --select bic",
    "fit-cox": "fit pbc.csv -y time --event status --family cox --method backward --select aic",
    "compare-5": "compare --design toeplitz --n 50 --p 5 --true 2 --replicates 10 --rules best,bic",
    "compare-1000": "compare --design block --n 100 --p 1000 --replicates 4 --work-limit 0.1",
    "stability-5": "stability five.csv -y y --resamples 100",
    "stability-cox": "stability pbc.csv -y time --event status --family cox --resamples 50",
    "stability-1000": "stability wide.csv -y y --method forward --k 5 --resamples 50",
    "validate-5": "validate five.csv -y y --repeats 1",
    "validate-cox": "validate pbc.csv -y time --event status --family cox --methods forward,lasso --repeats 1",
}
STUDIES = {
    "study-hanke": "study hanke2023 --only n=1000,design=independent --replicates 2",
    "study-time-limits": "study hanke2023-time-limits --only method=bss --replicates 2",
    "study-wallisch": "study wallisch2021 --only n=150,family=linear,rule=aic --replicates 2",
}


def write_reports(command: Path, folder: Path, only: str) -> None:
    def run(arguments: str) -> None:
        subprocess.run([command, *arguments.split(), "--quiet"], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    for name in ["birthwt.csv", "pbc.csv"]:
        shutil.copy(DATA / name, folder)
    rows = [",".join(line.split(",")[:6]) for line in (DATA / "diabetes.csv").read_text().splitlines()[1:]]
    (folder / "five.csv").write_text("\n".join([",".join(["y", *NAMES]), *rows]), encoding="utf-8")
    run("simulate --n 100 --p 1000 --snr 6 --out wide.csv")
    for name, arguments in REPORTS.items():
        if only in name:
            run(f"{arguments} --report {name}.html --figures {name}")
    for name, arguments in STUDIES.items():
        if only in name:
            run(f"{arguments} --out {name}")
            shutil.copy(folder / name / "report.html", folder / f"{name}.html")


def chromium(folder: Path, page: Path, *flags: str) -> str:
    # The pages are our own files, and containers give Chromium no sandbox to run in.
    fixed = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
    argv = ["chromium", *fixed, f"--user-data-dir={folder / 'profile'}", *flags, page.as_uri()]
    return subprocess.run(argv, check=True, capture_output=True, text=True, timeout=300).stdout


def inspect(folder: Path, pages: list[Path]) -> dict[str, list[str]]:
    """The faults of each page and figure, as the browser lays it out."""
    frames = [f'<iframe src="{page.name}" width="1000" height="800"></iframe>' for page in pages]
    images = [f'<img src="{figure.relative_to(folder)}">' for figure in sorted(folder.glob("*/*.svg"))]
    script = (ROOT / "scripts" / "check-reports.js").read_text()
    inspector = folder / "inspector.htm"
    inspector.write_text(f'<meta charset="utf-8"><output></output>{"".join(frames + images)}<script>{script}</script>')
    found = re.search(
        r"<output>(.+?)</output>", chromium(folder, inspector, "--allow-file-access-from-files", "--dump-dom")
    )
    if found is None:
        raise SystemExit("Chromium did not finish loading the reports")
    faults: dict[str, list[str]] = json.loads(html.unescape(found[1]))
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=ROOT / "target" / "release" / "bestsub")
    parser.add_argument("--only", default="", metavar="TEXT", help="only reports whose name holds this text")
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="also save a picture of each report here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_reports(arguments.command.resolve(), folder, arguments.only)
        pages = sorted(folder.glob("*.html"))
        faults = inspect(folder, pages)
        for page in pages if arguments.screenshots else []:
            arguments.screenshots.mkdir(parents=True, exist_ok=True)
            picture = arguments.screenshots.resolve() / f"{page.stem}.png"
            chromium(folder, page, f"--screenshot={picture}", "--window-size=960,4800")
    for name, found in faults.items():
        for fault in found:
            print(f"{name}: {fault}")
    print(f"{len(pages)} reports and {len(faults) - len(pages)} figure files loaded")
    sys.exit(any(faults.values()) or not pages)


if __name__ == "__main__":
    main()
