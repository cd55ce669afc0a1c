"""JUnit XML: a case for each check. A regression is a `failure`, and what cannot be decided is an `error`."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from curate.store import now
from harness.evaluation.gate.comparison import Comparison
from harness.evaluation.metrics.rates import percent

MAX_LISTED = 50
_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def to_junit(result: Comparison) -> str:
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
    return _suite(result.base.name, result.new.name, cases)


def junit_error(base: str, new: str, message: str) -> str:
    case = Element("testcase", name="runs can be compared")
    SubElement(case, "error", message=message, type="not_comparable")
    return _suite(base, new, [case])


def _suite(base: str, new: str, cases: list[Element]) -> str:
    totals = {"tests": str(len(cases)), "time": "0"}
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        totals[total] = str(sum(case.find(tag) is not None for case in cases))
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=f"curate compare {base} {new}", timestamp=now()[:19])
    for case in cases:
        case.attrib |= {"classname": "curate.compare", "time": "0"}
        suite.append(case)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _legal(tostring(root, encoding="unicode")) + "\n"


def _legal(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text)
