"""Whatever hr_describe() knows: sources, stages, transforms, layers, operators, files and options."""

import json

from command import run

from surface.entry import Entry


def parameter(param):
    default = f"={json.dumps(param['default'])}" if "default" in param else ""
    return f"{param['name']}:{'|'.join(param.get('choices', [param['type']]))}{default}"


def entry_of(descriptor):
    inputs = [f"[{name[:-1]}]" if name[-1] == "?" else name for name in descriptor.get("inputs", "").split()]
    results = str(descriptor["results"] or "many") if "results" in descriptor else ""
    may_rise = "+" if descriptor["name"] == "limits" else ""
    params = sorted(parameter(param) + may_rise for param in descriptor["params"])
    return Entry.of(f"{descriptor['kind']} {descriptor['name']}", inputs, params, results)


def entries():
    return [entry_of(descriptor) for descriptor in json.loads(run("help", "--json").stdout)]
