"""A tiny job whose meshes come from a list or a pattern."""

import json

PARAMETER = "objects.subject.file"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n"


class ListedJob:
    def __init__(self, raymill, folder):
        self.raymill = raymill
        self.folder = folder
        self.out = folder / "out"

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def add_meshes(self, *names):
        for name in names:
            self.write(name, TRIANGLE)

    def use(self, source, parameter=PARAMETER, kind="each", **keys):
        subject = {} if parameter in (PARAMETER, "objects.subject") else {"shape": "cube"}
        job = {
            "scene": {
                "objects": {"subject": subject},
                "lights": {"key": {"type": "sun"}},
                "environment": {"color": 1},
            },
            "parameters": {parameter: {kind: source}},
            "views": {"sampler": "random", "count": 1, "distance": 4},
            "render": {"width": 4, "height": 4, "spp": 1},
        }
        self.write("job.json", json.dumps(job | keys))

    def use_list(self, name, contents, **source):
        self.write(name, contents)
        self.use({"list": name} | source)

    def run(self, *arguments, code=0):
        result = self.raymill(arguments[0], self.folder / "job.json", *arguments[1:])
        assert result.returncode == code, result.stderr
        return result

    def plan(self, *options):
        """Returns the frames. Their cameras are random, so they also show each entry's key."""
        return [json.loads(line) for line in self.run("plan", *options).stdout.splitlines()]

    def entries(self, *options):
        return [next(iter(frame["parameters"].values())) for frame in self.plan(*options)]

    def messages(self, *options, code=0):
        return self.run("plan", "--summary", *options, code=code).stderr

    def render(self, *options, code=0, out="out"):
        arguments = ("-o", self.folder / out, "--device", "cpu", *options)
        return self.run("render", *arguments, code=code).stderr

    def records(self, out="out"):
        """Returns the manifest's records, without what differs between two runs."""
        lines = (self.folder / out / "manifest.jsonl").read_text().splitlines()
        return [json.loads(line) | {"worker": None} for line in lines]
