/**
 * The program that `python3 -c` runs: it reads one JSON request from standard input and writes one JSON reply.
 * It is kept as text so that the build is `tsc` alone.
 */
export const PYTHON_BRIDGE = String.raw`
import sys
if sys.path and sys.path[0] == "":
    del sys.path[0]
import ast, dataclasses, datetime, decimal, enum, importlib, importlib.util, inspect, json, os, pathlib
import signal, threading, traceback, uuid

# The flow's code gets neither pipe: what it prints goes to standard error, and it has nothing to read.
requests, replies = os.dup(0), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
request = json.loads(open(requests, "rb", closefd=False).readline())
sys.path[:0] = request["paths"]
SCRIPT = "<script>"
FLOW_NAMES = {"self", "_self", "flow", "_flow", "_"}


def stop_with_parent():
    os.read(requests, 1)
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


class Record(dict):
    """Stands in for a model object: its keys are attributes too."""

    def __getattribute__(self, name):
        return self[name] if dict.__contains__(self, name) else dict.__getattribute__(self, name)

    __setattr__ = dict.__setitem__

    def model_dump(self, **_):
        return plain(self)


class Moment(datetime.datetime):
    """A time as CrewAI gives it, which is stored again as the text that it came from."""

    text = None

    @classmethod
    def of(cls, text):
        moment = cls.fromisoformat(text.replace("Z", "+00:00"))
        moment.text = text
        return moment


def revive(value, typed=False):
    if isinstance(value, list):
        return [revive(item, typed) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: revive(item, typed) for key, item in value.items()}
    if {"feedback", "output", "outcome", "step", "timestamp", "questionId"} <= value.keys():
        return Record(fields, method_name=value["step"], timestamp=Moment.of(value["timestamp"]))
    return Record(fields) if typed else fields


def with_attributes(value, attributes):
    """The value itself, with the attributes of the record in which CrewAI would have wrapped it."""
    if type(value) not in (str, int, float, list, dict):
        return value
    return type(type(value).__name__, (type(value),), dict(attributes))(value)


def plain(value):
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, int) and abs(value) >= 2**53:
        raise ValueError(f"{value} is too large to keep exactly; return it as text")
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in dict.items(value)}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return getattr(value, "text", None) or value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, pathlib.PurePath)):
        return str(value)
    if dataclasses.is_dataclass(value):
        return plain(dataclasses.asdict(value))
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(mode="json"))
    raise TypeError(f"a {type(value).__name__} cannot be stored; use text, numbers, lists and dicts")


class Flow:
    """What a function gets as self. A method of a class finds the class's other methods on it."""

    def __init__(self, values, owner):
        self.__dict__.update(revive(values))
        self.state = revive(values["state"], request.get("typedState"))
        self._owner = owner
        for step in self.outputs.keys() & request.get("agentSteps", []):
            answer = self.outputs[step]
            fields = answer if isinstance(answer, dict) else None
            raw = answer if isinstance(answer, str) else json.dumps(answer)
            self.outputs[step] = with_attributes(answer, {"raw": raw, "json_dict": fields, "pydantic": revive(fields, True)})

    def ask(self, *_, **__):
        raise NotImplementedError("flow.ask is not supported in Python. Use human_feedback, or askAndWait in JavaScript")

    def __getattr__(self, name):
        if not inspect.isclass(self._owner):
            raise AttributeError(f"the flow has no attribute {name!r}")
        member = inspect.getattr_static(self._owner, name)
        return member.__get__(self, self._owner) if hasattr(member, "__get__") else member


def resolve():
    module, names = request["ref"].split(":")
    owner, target = None, importlib.import_module(module)
    for name in names.split("."):
        owner, target = target, getattr(target, name)
        if inspect.ismodule(target) or name.startswith("__"):
            raise TypeError(f"{name} is not a function or class of {module}")
    return owner, target


def instance(target):
    return target() if inspect.isclass(target) else target


def compile_script(code):
    module = ast.parse("def script(state, outputs, input, item): pass")
    module.body[0].body = ast.parse(code, SCRIPT).body or module.body[0].body
    return compile(module, SCRIPT, "exec")


def script(flow, _):
    names = {"__name__": "script", "flow": flow}
    exec(compile_script(request["code"]), names)
    return names["script"](flow.state, flow.outputs, flow.input, flow.item)


def call(flow, function):
    named = request.get("arguments")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return function(**named) if named is not None else function(flow.input)
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p for p in positional if p.default is p.empty]
    first = positional[0].name if positional else None
    takes_flow = first in FLOW_NAMES and first not in (named or {})
    if named is not None:
        takes_flow = takes_flow or (request["bindsFlow"] and bool(required) and first not in named)
        return function(*[flow][:takes_flow], **revive(named))
    values = [flow, flow.input] if takes_flow or len(required) > 1 else [flow.input]
    return function(*values[: len(positional)])


def tool(_, target):
    made = instance(target)
    return getattr(made, "run", made)(**request["arguments"])


def describe_tool(_, target):
    made = instance(target)
    model = getattr(made, "args_schema", None)
    kinds = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
    if model:
        schema = model.model_json_schema()
    else:
        named = inspect.signature(getattr(made, "run", made)).parameters.values()
        named = [p for p in named if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        properties = {p.name: {"type": kinds[p.annotation]} if p.annotation in kinds else {} for p in named}
        schema = {"type": "object", "properties": properties, "required": [p.name for p in named if p.default is p.empty]}
    name = getattr(made, "name", None) or target.__name__
    return {"name": name, "description": getattr(made, "description", None) or inspect.getdoc(made) or name, "schema": schema}


def describe_model(_, model):
    fields = model.model_fields.items()
    defaults = {name: f.default_factory() for name, f in fields if f.default_factory in (list, dict)}
    return {"schema": model.model_json_schema(), "defaults": defaults}


def provide(flow, target):
    made = instance(target)
    context = revive(request["context"], True)
    context.requested_at = Moment.of(context.requested_at)
    return getattr(made, "request_feedback", made)(context, flow)


def inspect_ref(ref, file):
    module, names = ref.split(":")
    if file is None:
        return None if importlib.util.find_spec(module.split(".")[0]) else {"missingModule": True}
    bound = set()
    for node in ast.walk(ast.parse(pathlib.Path(file).read_bytes(), file)):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.alias)):
            bound.add(getattr(node, "asname", None) or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    return None if bound & {names.split(".")[0], "*", "__getattr__"} else {"names": sorted(bound)}


def check(*_):
    """Finds syntax errors and missing names without running any of the flow's code."""
    findings = []
    for item in request["items"]:
        try:
            findings.append((compile_script(item["code"]) and None) if "code" in item else inspect_ref(item["ref"], item.get("file")))
        except (SyntaxError, ValueError) as error:
            findings.append({"syntax": f"{getattr(error, 'msg', error)} (line {getattr(error, 'lineno', 1)})"})
    return findings


async def finish(awaitable):
    return await awaitable


def perform():
    owner, target = resolve() if "ref" in request else (None, None)
    flow = Flow(request["flow"], owner) if "flow" in request else None
    operations = (script, call, tool, describe_tool, describe_model, provide, check)
    value = {operation.__name__: operation for operation in operations}[request["operation"]](flow, target)
    if inspect.isawaitable(value):
        import asyncio
        value = asyncio.run(finish(value))
    if flow is None:
        return {"value": plain(value)}
    before, after = request["flow"]["state"], plain(flow.state)
    changed = {key: item for key, item in after.items() if key not in before or json.dumps(before[key]) != json.dumps(item)}
    return {"value": plain(value), "changed": changed, "removed": [key for key in before if key not in after]}


def failure(error):
    if request["operation"] == "provide" and any(k.__name__ == "HumanFeedbackPending" for k in type(error).__mro__):
        return {"pending": plain(getattr(error, "callback_info", None) or {})}
    own = lambda name: name == SCRIPT or any(name.startswith(path) for path in request["paths"])
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if own(frame.filename)]
    where = f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    return {"error": f"{type(error).__name__}: {error}{where}"}


threading.Thread(target=stop_with_parent, daemon=True).start()
try:
    reply = json.dumps(perform(), allow_nan=False)
except BaseException as error:
    reply = json.dumps(failure(error))
replies.write(b"\n" + reply.encode())
replies.close()
`;
