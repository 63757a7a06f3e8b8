"""The schemas, as a JSON Schema validator and raymill's own parser see the same files."""

import copy
import json
import random
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator, validators

ROOT = Path(__file__).resolve().parents[2]


def load(path):
    return json.loads(re.sub(r"^\s*//.*$", "", path.read_text(), flags=re.MULTILINE))


@pytest.fixture(name="schemas", scope="module")
def fixture_schemas(raymill):
    result = {}
    for kind in ("job", "scene"):
        schema = json.loads(raymill("schema", kind).stdout)
        validator = validators.validator_for(schema, default=Draft7Validator)
        validator.check_schema(schema)
        result[kind] = validator(schema)
    return result


@pytest.mark.parametrize(("kind", "folder"), [("job", "configs"), ("scene", "scenes")])
def test_the_examples_are_valid_and_under_a_page_long(schemas, kind, folder):
    files = sorted((ROOT / folder).glob("*.json"))
    assert len(files) >= 3
    for file in files:
        schemas[kind].validate(load(file) | {"$schema": "schema.json"})
        assert len(file.read_text().splitlines()) < 50


def test_a_schema_key_is_accepted_and_is_no_part_of_the_job(raymill, tmp_path):
    job = {"scene": {"camera": {"distance": 1}}, "render": {"width": 2, "height": 2}}
    for extra in ({"$schema": "job.schema.json"}, {}):
        (tmp_path / "job.json").write_text(json.dumps(job | extra))
        assert (
            raymill(
                "render", tmp_path / "job.json", "-o", tmp_path / "out", "--device", "cpu"
            ).returncode
            == 0
        )


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_the_parser_takes_nothing_that_the_schema_refuses(raymill, schemas, tmp_path):
    (tmp_path / "scenes").symlink_to(ROOT / "scenes")
    (tmp_path / "configs").mkdir()
    file = tmp_path / "configs/job.json"
    jobs = [load(path) for path in sorted((ROOT / "configs").glob("*.json"))]
    chance = random.Random(1)
    verdicts = []
    for _ in range(300):
        job = copy.deepcopy(chance.choice(jobs))
        holder, key = chance.choice(list(places(job)))
        if isinstance(holder, dict) and chance.random() < 0.2:
            holder[key + "x"] = holder.pop(key)
        else:
            holder[key] = chance.choice([None, True, -1, 0, 0.5, 2, 1e30, "fit", [], [1, 2, 3], {}])
        file.write_text(json.dumps(job))
        code = raymill("plan", file, "--summary").returncode
        assert code in (0, 2)
        verdicts.append(schemas["job"].is_valid(job))
        assert verdicts[-1] or code == 2, job
    assert 30 < sum(verdicts) < 150
