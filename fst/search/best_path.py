"""What the recogniser itself heard: a lattice's cheapest path."""

from collections import defaultdict
from graphlib import TopologicalSorter

from datamodules.iwslt.lattices import Arc, Lattice


def best_path(lattice: Lattice) -> list[Arc]:
    entering = defaultdict(list)
    for arc in lattice.arcs:
        entering[arc.end].append(arc)
    before = {end: [arc.start for arc in arcs] for end, arcs in entering.items()}
    costs: dict[int, float] = defaultdict(float)
    best, path, node = {}, [], None
    for node in filter(entering.__contains__, TopologicalSorter(before).static_order()):
        costs[node], best[node] = min((costs[arc.start] + arc.cost, arc) for arc in entering[node])
    while node in best:
        path.append(best[node])
        node = path[-1].start
    return path[::-1]
