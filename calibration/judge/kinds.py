"""Makes the grader for each kind of judge."""

from calibration.judge.definition import Judge
from calibration.judge.function import Function
from calibration.judge.function_files import FunctionFiles
from calibration.judge.grader import Grader
from calibration.judge.prompt import Prompt
from calibration.judge.template import Template


def grader_for(judge: Judge, files: FunctionFiles | None = None) -> Grader:
    if judge.kind == "function":
        return Function(judge, files)
    return Template(judge) if judge.kind == "template" else Prompt(judge)
