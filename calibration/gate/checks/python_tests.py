"""What python_tests runs: the code in a response, and tests that really test it."""

import ast

from markdown_it import MarkdownIt

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


def _is_test(node: ast.AST) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_is_test, node.body))
    return isinstance(node, _FUNCTIONS) and node.name.startswith("test")


def check_tests(tests: str) -> None:
    """Raises ValueError for tests that would pass whatever the code, or fail whatever the code."""
    try:
        tree = ast.parse(tests)
    except SyntaxError as error:
        raise ValueError(f"the tests are not Python ({error.msg}, line {error.lineno})") from error
    nodes = list(ast.walk(tree))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    if "pytest" in imported | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}:
        raise ValueError("the sandbox has no pytest: use assert statements or unittest")
    asserts = any(isinstance(n, ast.Assert | ast.Raise) or getattr(n, "attr", "").startswith("assert") for n in nodes)
    idle = (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
    if not asserts or all(isinstance(statement, idle) and not _is_test(statement) for statement in tree.body):
        raise ValueError("the tests run nothing: write assert statements, alone or in functions named test_…")


def code_in(response: str) -> str:
    """Of several code blocks, those that define something and the imports before them. The rest show its use."""
    fences = [token for token in MarkdownIt().parse(response) if token.type == "fence"]
    blocks = [token.content for token in fences if token.info.strip().lower() in ("", "python", "py", "python3")]
    kept = []
    defined = False
    for block in blocks:
        try:
            statements = ast.parse(block).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        definitions = [statement for statement in statements if isinstance(statement, _DEFINITIONS)]
        is_setting_up = all(isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign) for statement in statements)
        if not all(map(_is_test, definitions)) or (is_setting_up and not defined):
            kept.append(block)
            if definitions:
                defined = True
    return "\n".join(kept or blocks[:1]) or response
