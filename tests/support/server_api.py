"""Calls the field server's read API, and checks each answer against openapi.yaml."""

import functools
import re
from urllib.parse import urlencode

import yaml
from harness import ROOT
from jsonschema import Draft202012Validator

SPECIFICATION = yaml.safe_load((ROOT / "src/server/openapi.yaml").read_text())


def followed(entry):
    steps = entry["$ref"].split("/")[1:] if "$ref" in entry else None
    return functools.reduce(dict.get, steps, SPECIFICATION) if steps else entry


def check_answer(method, path, answer):
    """The file must describe the route, its status, its type and its JSON."""
    (route,) = [
        route
        for pattern, route in SPECIFICATION["paths"].items()
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern), path.partition("?")[0])
    ]
    responses = route[method.lower()]["responses"]
    response = responses[str(answer.status) if answer.status < 400 else "default"]
    kind = answer.headers.get_content_type()
    content = followed(response)["content"][kind]
    if kind == "application/json":
        schema = content["schema"] | {"components": SPECIFICATION["components"]}
        Draft202012Validator(schema).validate(answer.json)


def fetch(server, path, token="read", expect=200, **parameters):
    """The answer to a GET of a path below /v1/."""
    answer = server.call("GET", f"/v1/{path}?{urlencode(parameters)}".rstrip("?"), token)
    assert answer.status == expect, answer.body
    check_answer("GET", f"/v1/{path}", answer)
    return answer


def ask(server, path, token="read", expect=200, **parameters):
    return fetch(server, path, token, expect, **parameters).json


def set_analysis(server, app, expect=200, **settings):
    answer = server.call("PUT", f"/v1/analysis?app={app}", "admin", settings)
    assert answer.status == expect, answer.body
    check_answer("PUT", "/v1/analysis", answer)
    return answer.json
