"""What the headers declare, and what the libraries export."""

import re
import subprocess

from command import BUILD, ROOT

from surface.entry import Entry

HEADERS = ROOT / "include" / "headrace"

# Only the library makes these, so a field at the end harms no program.
GROWING_STRUCTS = ("hr_epoch_report", "hr_network_call", "hr_operator_use", "hr_step_report")


def preprocess(header, folder=HEADERS):
    """The text, with its macros' definitions, that comes from our headers and not from the system's."""
    command = ["cc", "-E", "-dD", "-I", folder.parent, folder / header]
    _, *parts = re.split(r'^# \d+ "(.*)".*$', subprocess.check_output(command, text=True), flags=re.MULTILINE)
    # The parts that a macro of the system's expands to are also marked as of the file that uses it.
    return "".join(text for file, text in zip(parts[::2], parts[1::2], strict=True) if str(folder) in file)


def declarations(text):
    text = " ".join(re.sub(r"^#.*$", "", text, flags=re.MULTILINE).split()).replace("_Bool", "bool")
    text = text.replace('__attribute__((visibility("default")))', "exported")
    text = text.replace("__attribute__((warn_unused_result)) ", "")
    pattern = r"\s*(?:(static inline [^{]*?) \{.*?\}(?= static| typedef| exported|$)|((?:[^;{]|\{.*?\})*);)"
    assert not re.sub(pattern, "", text).strip(), "a declaration is of a form that is not known here"
    return [inline or other for inline, other in re.findall(pattern, text)]


def split_name(declaration):
    """ "int64_t dims[8]" gives "dims" and "int64_t[8]"."""
    kind, name, length = re.fullmatch(r"(.*?)(\w+)(\[\w+\])?", declaration.strip()).groups("")
    return name, kind.strip() + length


def parameter_types(text):
    return [] if text == "void" else [split_name(parameter)[1] for parameter in text.split(",")]


def fields(body):
    for declaration in filter(str.strip, body.split(";")):
        if pointer := re.fullmatch(r"(.*)\(\*(\w+)\)\((.*)\)", declaration.strip()):
            yield f"{pointer[2]}:{pointer[1]}(*)({','.join(parameter_types(pointer[3]))})"
            continue
        first, *others = declaration.split(",")
        name, kind = split_name(first)
        yield f"{name}:{kind}"
        for other in others:
            name, kind_of_other = split_name(re.sub(r"[*\[].*", "", kind) + other)
            yield f"{name}:{kind_of_other}"


def enumerators(body):
    values = [value.replace(" ", "") for value in body.split(",") if value.strip()]
    assert all("=" in value for value in values), f"the values are not pinned: {body}"
    return values


def entry_of(declaration):
    if found := re.fullmatch(r"(exported|static inline) (.*?)(\w+)\((.*)\)", declaration):
        kind = "function" if found[1] == "exported" else "inline"
        return Entry.of(f"{kind} {found[3]}", parameter_types(found[4]), result=found[2].strip())
    if found := re.fullmatch(r"typedef ([^{]*)\(\*(\w+)\)\((.*)\)", declaration):
        return Entry.of(f"callback {found[2]}", parameter_types(found[3]), result=found[1].strip())
    if found := re.fullmatch(r"typedef struct \{(.*)\} (\w+)", declaration):
        form = "[{}]" if found[2] in GROWING_STRUCTS else "{}"
        return Entry.of(f"struct {found[2]}", [form.format(field) for field in fields(found[1])])
    if found := re.fullmatch(r"typedef enum \{(.*)\} (\w+)", declaration):
        return Entry.of(f"enum {found[2]}", by_name=enumerators(found[1]))
    if found := re.fullmatch(r"enum \{ (\w+) = ([^,]+) \}", declaration):
        return Entry(f"constant {found[1]}", result=found[2])
    found = re.fullmatch(r"typedef ([\w ]+) (\w+)", declaration)
    assert found, f"neither exported nor of a form that is known here: {declaration}"
    return Entry(f"type {found[2]}", result=found[1])


def macros(text):
    """A value is part of the promise, but not how a macro with arguments or an attribute is spelt."""
    for name, rest in re.findall(r"^#define (HR_\w+)(.*)$", text, flags=re.MULTILINE):
        is_value = not rest.startswith("(") and "__attribute__" not in rest
        yield Entry(f"macro {name}", result=rest.strip() if is_value else "")


def declared(folder=HEADERS):
    text = preprocess("headrace.h", folder)
    return [*map(entry_of, declarations(text)), *macros(text)]


def declared_exports():
    """In any header, also outside the promise."""
    text = "".join(header.read_text() for header in HEADERS.iterdir())
    return set(re.findall(r"^HR_API [^(]*?(\w+)\(", text, flags=re.MULTILINE))


def exports():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libheadrace.so"], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def runtime_exports():
    return re.findall(r"(\w+);", (ROOT / "src" / "runtime" / "exports.map").read_text())


def entries():
    headers = re.findall(r'#include "(.*)"', "".join(path.read_text() for path in HEADERS.iterdir()))
    return [
        *declared(),
        *(Entry(f"header {header}") for header in {"headrace/headrace.h", *headers}),
        Entry(f"library {(BUILD / 'libheadrace.so').readlink()}"),
        *(Entry(f"runtime {name}") for name in runtime_exports()),
    ]
