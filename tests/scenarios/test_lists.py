"""Lists and tables as people save them give the same frames as clean ones, or a clear message."""

import json
import os

import pytest
from jsonschema import Draft7Validator
from listed_job import PARAMETER, ListedJob
from manual import examples

FILES = ["a.obj", "sub/b c.obj", "sub/é.obj"]


@pytest.fixture
def job(raymill, tmp_path):
    listed = ListedJob(raymill, tmp_path)
    listed.add_meshes(*FILES)
    return listed


PATH_LISTS = {
    "quoted.txt": "\"a.obj\"\n'sub/b c.obj'\n“sub/é.obj”\n",
    "backslashes.txt": ".\\a.obj\r\nsub\\b c.obj\r\nsub\\\\é.obj\r\n",
    "quoted backslashes.txt": '"a.obj"\n"sub\\b c.obj"\n"sub\\é.obj"\n',
    "shell escapes.txt": "a.obj\nsub/b\\ c.obj\nsub/é.obj\n",
    "header.txt": "path\na.obj\nsub/b c.obj\nsub/é.obj\n",
    "powershell.txt": "\nName\n----\na.obj\nsub\\b c.obj\nsub\\é.obj\n".encode("utf-16"),
    "one column.csv": '"Model Path"\n"a.obj"\n"sub/b c.obj"\n"sub/é.obj"\n',
    "empty columns.csv": "path,,\na.obj,,\nsub/b c.obj,,\nsub/é.obj,,\n,,\n",
    "pandas.csv": ",file\n0,a.obj\n1,sub/b c.obj\n2,sub/é.obj\n",
    "excel.CSV": "\ufeffsep=;\r\nID;File;\r\n1;a.obj;\r\n2;sub\\b c.obj;\r\n3;sub/é.obj;\r\n;;\r\n",
    "title.csv": "Assets,\n\nfile, note\na.obj, x\nsub/b c.obj, y\nsub/é.obj\n",
    "captions.csv": 'note,file\n"a ""b"",\n# c",a.obj\n,sub/b c.obj\n5" tall,sub/é.obj\n',
    "joined.csv": "file,n\na.obj,1\n\ufefffile,n\nsub/b c.obj,2\n# gone.obj,9\nsub/é.obj,3",
    "tabs.tsv": 'note\tfile\n"Big" one\ta.obj\n\tsub/b c.obj\nx, y\tsub/é.obj\n',
    "unicode text.txt": "file\tn\na.obj\t1\nsub/b c.obj\t2\nsub/é.obj\t3\n".encode("utf-16"),
    "lines.ndjson": '"a.obj"\n"sub/b c.obj"\n"sub/é.obj"\n',
    "backslashes.jsonl": '"a.obj"\n"sub\\\\b c.obj"\n".\\\\sub\\\\é.obj"\n',
}


@pytest.mark.parametrize("name", PATH_LISTS)
def test_a_list_as_people_save_it_plans_the_frames_of_the_clean_list(job, name):
    job.use_list("clean.txt", "\n".join(FILES))
    clean = job.plan()
    job.use_list(name, PATH_LISTS[name])
    assert job.plan() == clean
    assert "warning" not in job.messages()


def test_names_that_really_have_quotes_backslashes_or_latin1_bytes_stay_readable(job):
    names = [b'"q".obj', b"'r.obj'/s.obj'.obj", b"x\\y.obj", b"sub/u\\v.obj", b"caf\xe9.obj"]
    job.add_meshes(*map(os.fsdecode, names))
    job.use_list("odd.txt", b"# d\xe9j\xe0 vu\n" + b"\n".join(names) + b"\nsub\\b c.obj\n")
    # A random camera may see the triangle edge-on, which is no fault of the list.
    assert "warning" not in job.render().replace("warning: no pixel of the frame", "")
    assert [record["status"] for record in job.records()] == ["ok"] * 6


def test_a_csv_of_bare_paths_is_still_a_plain_list(job):
    job.add_meshes("x,y.obj")
    job.use_list("bare.csv", "x,y.obj\na.obj\n")
    assert job.entries() == ["x,y.obj", "a.obj"]


def test_a_backslash_separates_folders_in_the_job_too(job):
    job.use(["sub\\b c.obj"])
    job.render()
    assert job.records()[0]["status"] == "ok"


def test_the_manuals_table_renders_as_its_json_entries_do(job):
    job.add_meshes("chairs/a.obj", "lamps/b, tall.obj")
    entries = [
        {
            "file": "chairs/a.obj",
            "category": "chair",
            "scale": 0.5,
            "material_overrides": {"roughness": 0.8},
        },
        {"file": "lamps/b, tall.obj", "category": "lamp", "scale": [1, 1, 2]},
    ]
    job.use_list("assets.jsonl", "\n".join(map(json.dumps, entries)))
    job.render(out="clean")

    job.write("assets.csv", examples("parameters.md", "Tables", "csv")[0])
    job.use(
        json.loads("{" + examples("parameters.md", "Tables", "json")[0] + "}")[PARAMETER]["each"]
    )
    assert 'ignored 1 column: "uid"' in job.render("--frames", "0")
    (job.folder / "assets.csv").unlink()
    assert "keeps to the list of 2 entries" in job.render()
    assert job.records() == job.records("clean")


def test_a_cell_gets_the_type_of_its_key(job):
    job.use_list(
        "a.tsv", "File\tCategory\tnormalize\tup\tposition.2\na.obj\t02691156\tTRUE\tZ\t1.5E+00\n"
    )
    entry = {"category": "02691156", "normalize": True, "up": "z", "position": {"2": 1.5}}
    assert job.entries() == [entry | {"file": "a.obj"}]
    job.render()
    assert job.records()[0]["objects"][0]["object_to_world"][2][3] == pytest.approx(1.0)


def test_a_table_can_give_values_that_are_not_files(job):
    job.write("suns.csv", "name,azimuth,elevation\ndawn,90,5\nnoon,180,60\n")
    job.use({"list": "suns.csv"}, "lights.key")
    assert job.entries() == [{"azimuth": 90, "elevation": 5}, {"azimuth": 180, "elevation": 60}]
    job.use({"list": "suns.csv", "column": "azimuth"}, "environment.rotation")
    assert job.entries() == [90, 180]


def test_column_is_in_the_schema_and_can_be_set_on_the_command_line(job, raymill):
    table = job.write("a.csv", "low,high\na.obj,sub/é.obj\n")
    job.use({"list": "a.csv", "column": "low"})
    schema = Draft7Validator(json.loads(raymill("schema", "job").stdout))
    schema.validate(json.loads((job.folder / "job.json").read_text()))
    each = f'parameters."{PARAMETER}".each'
    assert job.entries("--set", f"{each}.column=high") == ["sub/é.obj"]
    source = json.dumps({"list": str(table), "column": "high"})
    assert job.entries("--set", f"{each}={source}") == ["sub/é.obj"]
    job.render()
    assert "different job" in job.render("--set", f"{each}.column=high", code=2)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "uid,path\n1,a.obj\n", ["line 1", 'add "column": "path"']),
        ("a.csv", "a.obj,chair\nsub/é.obj,lamp\n", ["line 1", "has no header"]),
        ("a.csv", "file,category\n", ["has no entries"]),
        ("a.csv", "file,category\na.obj,chair, tall\n", ["line 2", "has 3 cells"]),
        ("a.csv", 'file,note\na.obj,"open\nb.obj,x\n', ["line 2", "no closing quote"]),
        ("a.csv", "file;scale\n\na.obj;1,5\n", ["line 3", '"scale"', '"1,5"', "1234.5"]),
        ("a.csv", "file,scale\na.obj,nan\n", ["line 2", '"scale"', '"nan"']),
        ("a.csv", "file,scale,Scale\na.obj,1,2\n", ["line 1", "set the same key"]),
        ("a.txt", "C:\\assets\\a.obj\n", ["Windows drive", '"root"']),
    ],
)
def test_an_ambiguous_list_is_refused_with_its_cause(job, name, text, words):
    job.use_list(name, text)
    message = job.messages(code=2)
    assert all(word in message for word in [name, *words]), message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,catagory\na.obj,chair\n", 'did you mean "category"?'),
        ("file,category\n,lamp\na.obj,chair\n", 'skipped 1 row with nothing in the column "file"'),
        ("file,n\na.obj,1\nTotal,1\n", 'the last entry, "Total", names no file'),
        ("n,file\n#1,b.obj\n2,a.obj\n", "line 2: starts with #"),
        ("file\nassets/a.obj\n", 'no listed file that was tried exists, such as "assets/a.obj"'),
    ],
)
def test_a_likely_mistake_in_a_list_is_warned_of(job, text, words):
    job.use_list("a.csv", text)
    assert any("warning" in line and words in line for line in job.messages().splitlines())


def test_a_table_saved_as_txt_is_read_once_its_column_is_named(job):
    job.use_list("a.txt", "path\tn\na.obj\t1\n")
    assert 'name its column of paths with "column"' in job.messages()
    job.use({"list": "a.txt", "column": "path"})
    assert job.entries() == ["a.obj"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# two\na.obj\nsub/é.obj\n"),
        ("a.csv", "file,n\na.obj,1\nsub/é.obj,2\n"),
        ("a.csv", "file,category\na.obj,x\nsub/b c.obj,café\n"),
        ("a.csv", "\n\nmodèle,n\na.obj,1\n"),
        ("a.jsonl", '\n"a.obj"\n"sub/é.obj"\n'),
    ],
)
def test_windows_1252_text_is_named_with_its_line(job, name, text):
    job.use_list(name, text.encode("cp1252"))
    message = job.messages(code=2)
    assert f"{name}: line 3" in message
    assert "Windows-1252" in message
    assert "as UTF-8" in message


def test_windows_1252_names_that_are_not_files_are_read_with_a_warning(job):
    job.write("classes.txt", "chair\ncafé\n".encode("cp1252"))
    job.use({"list": "classes.txt"}, "objects.subject.category")
    assert "line 2" in job.messages()
    assert "Windows-1252" in job.messages()


@pytest.mark.parametrize("seed", [str(2**63 + 1), str(2**63 + 1024), str(2**64), f"{2**53 + 1}.0"])
def test_a_seed_past_its_limit_is_refused(job, seed):
    job.use(["a.obj"])
    assert "seed" in job.messages("--set", f"seed={seed}", code=2)


def test_the_largest_seed_is_accepted_and_is_the_schemas_maximum(job, raymill):
    job.use(["a.obj"], seed=2**63)
    assert job.plan() != job.plan("--set", f"seed={2**63 - 1}")
    assert f'"maximum": {2**63},' in raymill("schema", "job").stdout
