"""Runs a flow's Python code for python.ts: a line of JSON in for each request, and one out for each reply."""

from __future__ import annotations

import ast
import dataclasses
import datetime
import decimal
import enum
import functools
import importlib
import importlib.util
import inspect
import json
import os
import pathlib
import queue
import signal
import sys
import threading
import traceback
import uuid
from types import CodeType
from typing import Any, NoReturn, cast

SCRIPT = "<script>"
FLOW_NAMES = {"self", "_self", "flow", "_flow", "_"}
FEEDBACK_KEYS = {"feedback", "output", "outcome", "step", "timestamp", "questionId"}
REVIEW_FIELDS = ("feedback", "outcome", "timestamp", "method_name", "metadata")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


class Record(dict):  # type: ignore[type-arg]
    """Stands in for a Pydantic model: its keys are attributes too."""

    def __getattribute__(self, name: str) -> Any:
        return self[name] if dict.__contains__(self, name) else dict.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def model_dump(self, **_: Any) -> Any:
        return to_json(self)


class Timestamp(datetime.datetime):
    """CrewAI's code expects a datetime. This one remembers its text, so that it is stored again unchanged."""

    text: str | None = None

    @classmethod
    def parse(cls, text: str) -> Timestamp:
        timestamp = cls.fromisoformat(text.replace("Z", "+00:00"))
        timestamp.text = text
        return timestamp


def from_json(value: Any, as_records: bool = False) -> Any:
    if isinstance(value, list):
        return [from_json(item, as_records) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: from_json(item, as_records) for key, item in value.items()}
    if value.keys() >= FEEDBACK_KEYS:
        return Record(fields, method_name=value["step"], timestamp=Timestamp.parse(value["timestamp"]))
    return Record(fields) if as_records else fields


def to_json(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return to_json(value.value)
    if isinstance(value, int) and abs(value) >= 2**53:
        raise ValueError(f"{value} is too large to keep exactly; return it as text")
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {to_json(key): to_json(item) for key, item in dict.items(value)}
    if isinstance(value, (list, tuple)):
        return [to_json(item) for item in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return getattr(value, "text", None) or value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, pathlib.PurePath)):
        return str(value)
    if dataclasses.is_dataclass(value):
        return to_json(dataclasses.asdict(cast(Any, value)))
    if hasattr(value, "model_dump"):
        return to_json(value.model_dump(mode="json"))
    raise TypeError(f"a {type(value).__name__} cannot be stored; use text, numbers, lists and dicts")


def with_attributes(value: Any, attributes: dict[str, Any]) -> Any:
    """The same value, with the attributes of the object in which CrewAI would have wrapped it."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float, list, dict)):
        return value
    return type(type(value).__name__, (type(value),), attributes)(value)


def as_agent_output(answer: Any) -> Any:
    if type(answer) not in (str, int, float, list, dict):
        return answer
    fields = answer if isinstance(answer, dict) else None
    raw = answer if isinstance(answer, str) else json.dumps(answer)
    return with_attributes(answer, {"raw": raw, "json_dict": fields, "pydantic": from_json(fields, True)})


class Flow:
    """What a function gets as `self`. A method of a class finds the class's other methods on it."""

    def __init__(self, request: dict[str, Any], owner: Any) -> None:
        self.__dict__.update(from_json(request["flow"]))
        self.state = from_json(request["flow"]["state"], request.get("typedState", False))
        self._owner = owner
        for step in self.outputs.keys() & request.get("agentSteps", []):
            self.outputs[step] = as_agent_output(self.outputs[step])
        reviews = {review["step"]: review for review in self.__dict__.get("human_feedback_history", [])}
        for step in self.outputs.keys() & reviews.keys() & set(request.get("gates", [])):
            fields = {name: reviews[step][name] for name in REVIEW_FIELDS}
            self.outputs[step] = with_attributes(self.outputs[step], {**fields, "output": self.outputs[step]})

    def ask(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError(
            "flow.ask is not supported in Python. Use human_feedback, or askAndWait in JavaScript"
        )

    def __getattr__(self, name: str) -> Any:
        if not inspect.isclass(self._owner):
            raise AttributeError(f"the flow has no attribute {name!r}")
        member = inspect.getattr_static(self._owner, name)
        return member.__get__(self, self._owner) if hasattr(member, "__get__") else member


def import_ref(ref: str) -> tuple[Any, Any]:
    """The function or class that `module:name` names, after the module or class that holds it."""
    module, names = ref.split(":")
    owner, target = None, importlib.import_module(module)
    for name in names.split("."):
        owner, target = target, getattr(target, name)
        if inspect.ismodule(target) or name.startswith("__"):
            raise TypeError(f"{name} is not a function or class of {module}")
    return owner, target


def instance(target: Any) -> Any:
    return target() if inspect.isclass(target) else target


def compile_script(code: str) -> CodeType:
    """Compiles the code as the body of a function, so that it may `return`."""
    module = ast.parse("def script(state, outputs, input, item): pass")
    function = cast(ast.FunctionDef, module.body[0])
    function.body = ast.parse(code, SCRIPT).body or function.body
    return compile(module, SCRIPT, "exec", dont_inherit=True)


def check_item(item: dict[str, Any]) -> dict[str, Any] | None:
    """Finds a syntax error or a missing name in a script or ref, without running any of the flow's code."""
    try:
        if "code" in item:
            compile_script(item["code"])
            return None
        module, names = item["ref"].split(":")
        if item.get("file") is None:
            return None if importlib.util.find_spec(module.split(".")[0]) else {"missingModule": True}
        tree = ast.parse(pathlib.Path(item["file"]).read_bytes(), item["file"])
    except (SyntaxError, ValueError) as error:
        return {"syntax": f"{getattr(error, 'msg', error)} (line {getattr(error, 'lineno', 1)})"}
    bound = set()
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.alias)):
            bound.add(getattr(node, "asname", None) or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    return None if bound & {names.split(".")[0], "*", "__getattr__"} else {"names": sorted(bound)}


@dataclasses.dataclass
class Operations:
    """A method for each `operation` of a request. `target` is what its `ref` names."""

    request: dict[str, Any]
    flow: Any
    target: Any

    def script(self) -> Any:
        flow = self.flow
        names = {"__name__": "script", "flow": flow}
        exec(compile_script(self.request["code"]), names)
        return names["script"](flow.state, flow.outputs, flow.input, flow.item)

    def call(self) -> Any:
        flow, function, named = self.flow, self.target, self.request.get("arguments")
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:
            return function(**named) if named is not None else function(flow.input)
        positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        required = [p for p in positional if p.default is p.empty]
        first = positional[0].name if positional else None
        takes_flow = first in FLOW_NAMES and first not in (named or {})
        if named is not None:
            takes_flow = takes_flow or (self.request["bindsFlow"] and bool(required) and first not in named)
            return function(*([flow] if takes_flow else []), **from_json(named))
        values = [flow, flow.input] if takes_flow or len(required) > 1 else [flow.input]
        return function(*values[: len(positional)])

    def tool(self) -> Any:
        tool = instance(self.target)
        return getattr(tool, "run", tool)(**self.request["arguments"])

    def describe_tool(self) -> dict[str, Any]:
        tool = instance(self.target)
        model = getattr(tool, "args_schema", None)
        if model:
            schema = model.model_json_schema()
        else:
            parameters = inspect.signature(getattr(tool, "run", tool)).parameters.values()
            named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
            types = {p.name: {"type": JSON_TYPES[p.annotation]} if p.annotation in JSON_TYPES else {} for p in named}
            required = [p.name for p in named if p.default is p.empty]
            schema = {"type": "object", "properties": types, "required": required}
        name = getattr(tool, "name", None) or self.target.__name__
        description = getattr(tool, "description", None) or inspect.getdoc(tool) or name
        return {"name": name, "description": description, "schema": schema}

    def describe_model(self) -> dict[str, Any]:
        fields = self.target.model_fields.items()
        defaults = {name: field.default_factory() for name, field in fields if field.default_factory in (list, dict)}
        return {"schema": self.target.model_json_schema(), "defaults": defaults}

    def provide(self) -> Any:
        provider = instance(self.target)
        context = from_json(self.request["context"], True)
        context.requested_at = Timestamp.parse(context.requested_at)
        return getattr(provider, "request_feedback", provider)(context, self.flow)

    def check(self) -> list[dict[str, Any] | None]:
        return [check_item(item) for item in self.request["items"]]


@functools.cache
def event_loop() -> Any:
    """One for all calls, since a client that a module keeps belongs to the loop that first used it."""
    import asyncio  # Slow to import, and most code is not async.

    return asyncio.new_event_loop()


def perform(request: dict[str, Any]) -> dict[str, Any]:
    owner, target = import_ref(request["ref"]) if "ref" in request else (None, None)
    flow = Flow(request, owner) if "flow" in request else None
    folder = os.getcwd()
    try:
        value = getattr(Operations(request, flow, target), request["operation"])()
        if inspect.isawaitable(value):
            value = event_loop().run_until_complete(value)
    finally:
        os.chdir(folder)
    if flow is None:
        return {"value": to_json(value)}
    before, after = request["flow"]["state"], to_json(flow.state)
    changed = {
        key: new for key, new in after.items() if key not in before or json.dumps(before[key]) != json.dumps(new)
    }
    return {"value": to_json(value), "changed": changed, "removed": [key for key in before if key not in after]}


def describe_failure(request: dict[str, Any], error: BaseException) -> dict[str, Any]:
    if request["operation"] == "provide" and any(k.__name__ == "HumanFeedbackPending" for k in type(error).__mro__):
        return {"pending": to_json(getattr(error, "callback_info", None) or {})}
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename.startswith((SCRIPT, *request["paths"]))
    ]
    where = f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    return {"error": f"{type(error).__name__}: {error}{where}"}


def own_files(paths: list[str]) -> list[str]:
    """The files of the imported modules that lie in the flow's folders, other than installed ones."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    return [
        file for file in files if isinstance(file, str) and file.startswith(tuple(paths)) and "-packages" not in file
    ]


def version_of(file: str) -> int | None:
    return os.stat(file).st_mtime_ns if os.path.exists(file) else None


def read_requests(pipe: int, requests: queue.Queue[bytes], busy: threading.Event) -> None:
    """The pipe closes when the parent has no more use for this process, or has ended."""
    with open(pipe, "rb") as lines:
        for line in lines:
            busy.set()
            requests.put(line)
    if busy.is_set():
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)
    requests.put(b"")


def main() -> None:
    # The flow's code gets neither pipe: what it prints goes to standard error, and it has nothing to read.
    pipe, replies = os.dup(0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.Queue[bytes] = queue.Queue()
    busy, pid = threading.Event(), os.getpid()
    threading.Thread(target=read_requests, args=[pipe, requests, busy], daemon=True).start()
    versions: dict[str, int | None] = {}
    for number, line in enumerate(iter(requests.get, b"")):
        request = json.loads(line)
        if number == 0:
            sys.path[:0] = request["paths"]
        importlib.invalidate_caches()
        try:
            is_stale = any(version_of(file) != version for file, version in versions.items())
            reply = json.dumps({"isStale": True} if is_stale else perform(request), allow_nan=False)
        except BaseException as error:
            reply = json.dumps(describe_failure(request, error))
        if os.getpid() != pid:  # The flow's code forked, and only the original may reply.
            os._exit(0)
        versions = {**{file: version_of(file) for file in own_files(request["paths"])}, **versions}
        busy.clear()
        replies.write(b"\0" + reply.encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    main()
