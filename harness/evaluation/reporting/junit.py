"""JUnit XML: a suite for each new run, and a case for each check.

A regression is a `failure`, and what cannot be decided is an `error`.
"""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from curate.store import now
from harness.evaluation.gate.comparison import Comparison, Comparisons
from harness.evaluation.metrics.rates import percent

MAX_LISTED = 50
_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def to_junit(result: Comparison | Comparisons) -> str:
    each = result.comparisons if isinstance(result, Comparisons) else [result]
    return _document(result.base.name, {own.new.name: _cases(own) for own in each})


def junit_error(base: str, new: str, message: str) -> str:
    case = Element("testcase", name="runs can be compared")
    SubElement(case, "error", message=message, type="not_comparable")
    return _document(base, {new: [case]})


def _cases(result: Comparison) -> list[Element]:
    cases = []
    seen: Counter[str] = Counter()
    for check in result.checks:
        # CI servers keep only the first of cases that share a name.
        name = _legal(f"{check.metric} [{check.slice or 'all'}]")
        seen[name] += 1
        case = Element("testcase", name=name if seen[name] == 1 else f"{name} {seen[name]}")
        summary = f"{percent(check.base)} to {percent(check.new)}: {check.reason}"
        undecided = check.verdict == "too_few_units"
        if check.failed or (undecided and result.failed and not check.slice):
            failure = SubElement(case, "error" if undecided else "failure", message=summary, type=check.verdict)
            if result.broken and not check.slice:
                failure.text = "Newly broken: " + ", ".join(change.id for change in result.broken[:MAX_LISTED])
        elif undecided:
            SubElement(case, "skipped", message=summary)
        else:
            SubElement(case, "system-out").text = summary
        cases.append(case)
    return cases


def _totals(cases: list[Element]) -> dict[str, str]:
    totals = {"tests": str(len(cases)), "time": "0"}
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        totals[total] = str(sum(case.find(tag) is not None for case in cases))
    return totals


def _document(base: str, runs: dict[str, list[Element]]) -> str:
    root = Element("testsuites", _totals([case for cases in runs.values() for case in cases]))
    for new, cases in runs.items():
        suite = SubElement(root, "testsuite", _totals(cases), name=f"curate compare {base} {new}", timestamp=now()[:19])
        for case in cases:
            # CI servers know a case by its class and name, whatever its suite.
            case.attrib |= {"classname": "curate.compare" + f".{new}" * (len(runs) > 1), "time": "0"}
            suite.append(case)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _legal(tostring(root, encoding="unicode")) + "\n"


def _legal(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text)
