"""Writes the simulated inputs of the tutorials into this folder. None of them is real data."""

import random
from datetime import datetime, timedelta
from pathlib import Path

HERE = Path(__file__).parent
rng = random.Random(0)
WORDS = "the of and a to in was her it that he not with as had for upon which while very but so by all"
COMMON_WORDS = WORDS.split()


def drawn(symbols, length):
    return "".join(rng.choices(symbols, k=length))


def protein(kind):
    """A membrane protein has hydrophobic stretches. A zinc finger protein repeats a motif."""
    part = {
        "membrane": lambda: drawn("LLLIIVVAAFFGW", 18),
        "finger": lambda: f"C{drawn('PEDK', 2)}CGKSF{drawn('SRQTN', 5)}HQRTHTGEKP",
    }[kind]
    return "M" + "".join(drawn("ACDEFGHIKLMNPQRSTVWY", rng.randint(12, 24)) + part() for _ in range(2))


def evolved(bases, share):
    """With about this share of the bases drawn afresh."""
    return "".join(drawn("ACGT", 1) if rng.random() < share else base for base in bases)


def case(kind):
    steps = ["order", "approve", *rng.sample(["invoice", "pack"], 2), "pay", "ship"]
    if kind == "disputed":
        steps[-2:-2] = ["query", "amend", "invoice"] * rng.randint(1, 3)
    return steps + ["survey"] * (rng.random() < 0.3)


def hurried(steps):
    """The goods go out before they are paid for."""
    return [{"pay": "ship", "ship": "pay"}.get(step, step) for step in steps]


def write_log(name, cases, first=0):
    """Cases overlap in time, as in a real log."""
    events = []
    for number, (case_id, steps, outcome) in enumerate(cases, first):
        time = datetime(2024, 3, 1, 9) + timedelta(hours=5 * number)
        for step in steps:
            time += timedelta(minutes=rng.randint(20, 600))
            events.append((time, f"{case_id},{step},{time:%Y-%m-%d %H:%M},{outcome}\n"))
    (HERE / name).write_text("case,activity,time,outcome\n" + "".join(row for _, row in sorted(events)))


if __name__ == "__main__":
    kinds = ["membrane", "finger"]
    known = (f">p{number:02} family={kind}\n{protein(kind)}\n" for number, kind in enumerate(kinds * 12, 1))
    (HERE / "proteins.fasta").write_text("".join(known))
    (HERE / "queries.fasta").write_text(
        "".join(f">q{n}\n{protein(kind)}\n" for n, kind in enumerate(kinds, 1))
    )

    write_log(
        "orders.csv", [(f"o{n:02}", case(kind), kind) for n, kind in enumerate(["smooth", "disputed"] * 8, 1)]
    )
    odd = ["order", "ship", "pack", "pay", "approve"]
    write_log("new_orders.csv", [("n1", case("smooth"), ""), ("n2", case("disputed"), ""), ("n3", odd, "")])

    rows = ["id," + ",".join(f"month{month}" for month in range(1, 13))]
    for number, (first, then) in enumerate([("school", "college"), ("training", "work")] * 3, 1):
        months = rng.randint(3, 6)
        rows.append(",".join([f"person{number}", *[first] * months, *[then] * (12 - months)]))
    (HERE / "careers.csv").write_text("\n".join(rows) + "\n")

    (HERE / "genomes").mkdir(exist_ok=True)
    ancestor = drawn("ACGT", 1200)
    for species in "ab":
        founder = evolved(ancestor, 0.08)
        for strain in (1, 2):
            bases = evolved(founder, 0.01)
            flipped = bases[600:][::-1].translate(str.maketrans("ACGT", "TGCA"))
            contigs = enumerate([bases[:600], flipped if strain == 2 else bases[600:]], 1)
            records = (f">{species}{strain}_contig{number}\n{contig}\n" for number, contig in contigs)
            (HERE / "genomes" / f"{species}{strain}.fasta").write_text("".join(records))

    for part in "authors/known", "authors/questioned", "authors/others":
        (HERE / part).mkdir(parents=True, exist_ok=True)
    habits = [[rng.uniform(0.3, 1.7) for _ in COMMON_WORDS] for _ in range(26)]
    texts = {"known/first": 0, "known/second": 0, "questioned/letter": 0, "questioned/review": 1}
    for name, author in texts.items():
        words = rng.choices(COMMON_WORDS, habits[author], k=500)
        (HERE / "authors" / f"{name}.txt").write_text(" ".join(words) + "\n")
    others = (" ".join(rng.choices(COMMON_WORDS, own, k=300)) + "\n" for own in habits[2:])
    (HERE / "authors" / "others" / "impostors.lines").write_text("".join(others))

    phyla = [evolved(ancestor[:200], 0.3) for _ in range(2)]
    genera = [evolved(phyla[number % 2], 0.15) for number in range(4)]
    (HERE / "reference.fasta").write_text(
        "".join(
            f">r{n} Bacteria;Phylum{n % 2};Genus{n % 4}\n{evolved(genera[n % 4], 0.02)}\n" for n in range(32)
        )
    )
    (HERE / "reads.fasta").write_text(f">read1\n{evolved(genera[3], 0.02)}\n>read2\n{'A' * 200}\n")

    site = "TGACTCAGCA"
    sites = (
        drawn("ACGT", n % 30) + (site if n % 2 else drawn("ACGT", 10)) + drawn("ACGT", 30 - n % 30)
        for n in range(160)
    )
    (HERE / "sites.fasta").write_text("".join(f">s{n} bound={n % 2}\n{own}\n" for n, own in enumerate(sites)))
    (HERE / "region.fasta").write_text(f">chr1\n{drawn('ACGT', 300)}{site}{drawn('ACGT', 300)}\n")
    (HERE / "variants.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\nchr1\t305\tv1\tT\tA,TGG\t.\t.\t.\n"
    )

    season = []
    for number in range(1, 291):
        kind = "disputed" if rng.random() < 0.2 else "smooth"
        steps = case(kind)
        if number >= 150 and rng.random() < 0.5:
            steps = hurried(steps)
        season.append((f"s{number:03}", steps, kind))
    write_log("march.csv", season[:149])
    write_log("april.csv", season[149:], first=149)
