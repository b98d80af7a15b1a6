"""Mutation testing: each mutant differs from the reference solution in one AST node."""

import ast
import copy

OPERATOR_SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mod,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.USub: ast.UAdd,
    ast.Invert: ast.UAdd,
    ast.Lt: ast.Gt,
    ast.Gt: ast.Lt,
    ast.LtE: ast.GtE,
    ast.GtE: ast.LtE,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
_NAME_PAIRS = "mean sum, argmin argmax, min max, minimum maximum, var std, any all, zeros ones"
NAME_SWAPS = {
    a: b for pair in _NAME_PAIRS.split(",") for a, b in [pair.split(), pair.split()[::-1]]
}


def _find_mutations(node):
    """Yield the (field, new value) mutations that apply to `node`."""
    if type(getattr(node, "op", None)) in OPERATOR_SWAPS:
        yield "op", OPERATOR_SWAPS[type(node.op)]()
    if isinstance(node, ast.Compare) and type(node.ops[0]) in OPERATOR_SWAPS:
        yield "ops", [OPERATOR_SWAPS[type(node.ops[0])](), *node.ops[1:]]
    if isinstance(node, ast.Attribute) and node.attr in NAME_SWAPS:
        yield "attr", NAME_SWAPS[node.attr]
    if isinstance(node, ast.Name) and node.id in NAME_SWAPS:
        yield "id", NAME_SWAPS[node.id]
    if isinstance(node, ast.keyword) and node.arg in ("axis", "ddof"):
        value = getattr(node.value, "value", None)
        if value in (0, 1):
            yield "value", ast.Constant(1 - value)


def generate_mutants(source):
    """Yield (changed line, mutant source) for each mutation of `source`."""
    tree = ast.parse(source)
    original_lines = ast.unparse(tree).splitlines()
    for index, node in enumerate(ast.walk(tree)):
        for field, value in _find_mutations(node):
            mutant = copy.deepcopy(tree)
            setattr(list(ast.walk(mutant))[index], field, value)
            mutant_source = ast.unparse(mutant)
            yield (
                next(
                    (
                        line.strip()
                        for line in mutant_source.splitlines()
                        if line not in original_lines
                    ),
                    "",
                ),
                mutant_source,
            )
