"""Collects the trials' figures, and lays them out as Markdown tables."""

import statistics
from collections import defaultdict

from agents import AGENTS, Signoff
from programs import Program
from trial import Figures

# A figure for each product that has one. Less is better in every row.
Row = dict[str, float]


class Results:
    def __init__(self) -> None:
        self._rounds: dict[tuple[str, str], list[Figures]] = defaultdict(list)

    def add(self, agent: str, job: str, figures: Figures) -> None:
        self._rounds[agent, job].append(figures)

    def row(self, job: str, figure: str) -> Row:
        """Gives the medians. A product that was run in two ways gets the better one."""
        row: Row = {}
        for (agent, its_job), rounds in self._rounds.items():
            if its_job == job:
                median = statistics.median(figures[figure] for figures in rounds)
                product = AGENTS[agent].product
                row[product] = min(median, row.get(product, median))
        return row


def number(value: float) -> str:
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{decimals}f}"


def ratio(row: Row) -> str:
    peers = [value for product, value in row.items() if product != Signoff.product]
    return f"{min(peers) / row[Signoff.product]:.1f}" if peers and Signoff.product in row else ""


def markdown(title: str, rows: dict[str, Row], programs: dict[str, Program]) -> str:
    products = [product for product in programs if any(product in row for row in rows.values())]
    lines = [[title, *(f"{product} {programs[product].version}" for product in products), "Best peer ÷ Signoff"]]
    lines.append(["---"] * len(lines[0]))
    for label, row in rows.items():
        cells = [number(row[product]) if product in row else "no sandbox" for product in products]
        lines.append([label, *cells, ratio(row)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
