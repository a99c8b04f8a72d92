"""Which object file uses which, read from their symbols, and the cycles among them."""

from harness import run


def symbols(objects, *options):
    """Those of the machine code, not of the compiler's intermediate form beside it."""
    command = ["nm", "--target=elf64-little", *options, "--format=just-symbols", *objects]
    return set(run(command).stdout.split())


def uses(objects):
    """From {name: object file} to {name: {the name of one that it uses: for which symbols}}."""
    owners = {
        symbol: name
        for name, path in objects.items()
        for symbol in symbols([path], "--defined-only", "--extern-only")
    }
    graph = {name: {} for name in objects}
    for name, path in objects.items():
        for symbol in sorted(symbols([path], "--undefined-only") & owners.keys()):
            graph[name].setdefault(owners[symbol], []).append(symbol)
    return graph


def reachable(graph, start):
    found, todo = set(), [start]
    while todo:
        new = graph[todo.pop()].keys() - found
        found |= new
        todo += new
    return found


def cycles(graph):
    """A line for each use that lies on a cycle."""
    reach = {name: reachable(graph, name) for name in graph}
    return sorted(
        f"{user} -> {used}: {', '.join(needed)}"
        for user in graph
        for used, needed in graph[user].items()
        if user in reach[used]
    )
