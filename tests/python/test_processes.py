"""Threads, signals, forks and several GPUs. Each test runs a program of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from conftest import BUILD, ROOT
from devices import on_each_device

PRELUDE = """
import os, sys, threading
import numpy as np
import raymill
GREEN = "materials.green.base_color"
def cornell(device, spp=4):
    render = {"width": 16, "height": 16, "spp": spp}
    return raymill.Renderer("configs/cornell.json", device, {"render": render})
"""


def start(code, *arguments, **variables):
    return subprocess.Popen(
        [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(code), *arguments],
        cwd=ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    try:
        output, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, errors) == (0, "")
    return output.split()


def test_importing_needs_neither_mpi_nor_pytorch():
    code = 'print("torch" in sys.modules, "libmpi" in open("/proc/self/maps").read())'
    assert output_of(start(code)) == ["False", "False"]


@on_each_device
def test_threads_may_share_a_renderer_or_have_their_own(device):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    shared = cornell(sys.argv[1])
    def image(renderer, i):
        return np.asarray(renderer.render({GREEN: i / 16}, seed=i)["color"])
    with ThreadPoolExecutor(4) as pool:
        images = pool.map(lambda i: image(shared if i % 4 else cornell(sys.argv[1]), i), range(16))
        print(all(np.array_equal(each, image(shared, i)) for i, each in enumerate(list(images))))
    """
    assert output_of(start(code, device)) == ["True"]


@on_each_device
@pytest.mark.parametrize("call", ["render()", "frames([0])", "backward({GREEN: 0.5}, adjoints)"])
def test_python_runs_during_an_endless_call_and_ctrl_c_ends_it(device, call):
    """Only a thread that gets the GIL during the call can ask for the signal."""
    code = f"""
    import signal, time
    signal.signal(signal.SIGINT, signal.default_int_handler)
    renderer = cornell(sys.argv[1], spp=2**30)
    adjoints = {{"color": np.ones((1, 16, 16, 4))}}
    threading.Timer(0.5, print, ["rendering"]).start()
    try:
        renderer.{call}
    except KeyboardInterrupt:
        print("interrupted", renderer.value(GREEN)[0])
    """
    process = start(code, device)
    assert process.stdout.readline() == "rendering\n"
    process.send_signal(signal.SIGINT)
    assert output_of(process) == ["interrupted", "0.13"]


@on_each_device
@pytest.mark.parametrize("spp", [1, 2**30])
def test_python_exits_quietly_while_a_daemon_thread_renders(device, spp):
    code = f"""
    import time
    renderer = cornell(sys.argv[1], spp={spp})
    def loop():
        while True:
            renderer.render({{GREEN: np.random.rand(3)}})
    class SlowToFree:
        def __del__(self, sleep=time.sleep):
            sleep(0.1)
    sys.lingering = SlowToFree()  # The thread asks for the GIL while Python is exiting.
    threading.Thread(target=loop, daemon=True).start()
    time.sleep(0.2)
    print("done")
    """
    assert output_of(start(code, device)) == ["done"]


@on_each_device
def test_use_after_a_fork_is_an_error_that_spares_the_parent(device):
    code = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    renderer = raymill.Renderer("scenes/meshes", sys.argv[1], {"render": {"width": 8, "height": 8}})
    before = renderer.render()
    if os.fork() == 0:
        try:
            renderer.render()
        except raymill.RunError as error:
            print("after a fork" in str(error))
        del renderer, before
        sys.exit()
    print(os.wait()[1], renderer.frames([40])[1][0]["status"])
    print(np.array_equal(renderer.render()["color"], before["color"]))
    """
    assert output_of(start(code, device)) == ["True", "0", "ok", "True"]


def with_stand_in_gpus(code, **variables):
    """The stand-in aborts if anything of one GPU is used while another is current."""
    package = BUILD / "python-fake-cuda"
    if not list(package.glob("raymill/_core*.so")):
        pytest.skip("the module was built without CUDA")
    variables = {"FAKE_CUDA_MEMORY": "512", "CUDA_VISIBLE_DEVICES": "0,1,2,3,4,5,6,7", **variables}
    return output_of(start(code, PYTHONPATH=str(package), **variables))


def test_renderers_on_two_gpus_touch_only_those_and_take_each_others_arrays(tmp_path):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    overrides = {"render": {"width": 8, "height": 8, "spp": 4}, "outputs.albedo": ["exr"]}
    def run(device, adjoints):
        renderer = raymill.Renderer("configs/cornell.json", device, overrides, gpu_memory=64 << 20)
        values = {GREEN: np.full((2, 2, 3), 0.5), "environment.image": np.ones((2, 4, 3))}
        images = renderer.render(values, {"fov_x": [40, 70]})
        records = renderer.frames([0, 1])[1]
        return images, renderer.backward(values, adjoints or images, {"fov_x": [40, 70]}), records
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(run, "cuda:5", None).result()
    second, expected = run("cuda:2", first[0]), run("cpu", None)
    print(first[0]["color"].device, second[1][GREEN].device)
    for images, gradients, records in (first, second):
        for found, wanted in [(images, expected[0]), (gradients, expected[1])]:
            print(all(np.allclose(found[key], wanted[key], rtol=1e-4) for key in wanted))
        print(records[1]["objects"] == expected[2][1]["objects"])
    """
    log = tmp_path / "touched"
    assert with_stand_in_gpus(code, FAKE_CUDA_LOG=str(log)) == ["cuda:5", "cuda:2"] + ["True"] * 6
    assert sorted(line.split()[1] for line in log.read_text().splitlines()) == ["2", "5"]


def test_waves_that_were_recorded_for_a_refused_call_leave_no_trace():
    """The cap on memory cuts the image into five waves, of which two precede the NaN's check."""
    code = """
    overrides = {"render": {"width": 48, "height": 48, "spp": 16, "bounces": 1}}
    values = {GREEN: np.full((2, 2, 3), 0.5), "environment.image": np.ones((2, 4, 3))}
    adjoint = np.ones((1, 48, 48, 4))
    gradients = []
    for device in ("cuda:0", "cpu"):
        renderer = raymill.Renderer("configs/cornell.json", device, overrides, gpu_memory=16 << 20)
        try:
            renderer.backward(values, {"color": adjoint * np.nan})
        except raymill.InputError:
            gradients.append(renderer.backward(values, {"color": adjoint}))
    found, expected = gradients
    print(*(np.allclose(found[key], expected[key], rtol=1e-4) for key in values))
    """
    assert with_stand_in_gpus(code) == ["True", "True"]


def test_the_memory_of_gradients_does_not_grow_with_samples_bounces_or_views():
    code = """
    for spp, bounces, views in [(1, 1, 1), (600, 1, 1), (1, 60, 1), (1, 1, 600)]:
        render = {"width": 8, "height": 8, "spp": spp, "bounces": bounces}
        job = "configs/cornell.json"
        renderer = raymill.Renderer(job, "cuda:0", {"render": render}, gpu_memory=32 << 20)
        cameras = {"fov_x": [40] * views}
        quick = raymill.Renderer(job, "cuda:0", {"render": render | {"spp": 1}})
        adjoints = quick.render(cameras=cameras)
        renderer.backward({GREEN: np.full((8, 8, 3), 0.5)}, adjoints, cameras)
        print(renderer.statistics()["gpu_bytes"])
    """
    least, *others = map(int, with_stand_in_gpus(code))
    camera_bytes = 128
    assert others[:2] == [least, least]
    assert least <= others[2] <= least + 2 * 600 * camera_bytes


def test_a_missing_or_failing_gpu_raises_an_error():
    code = """
    for device, error in [("cuda:8", raymill.InputError), ("cuda:1", raymill.RunError)]:
        try:
            renderer = cornell(device)
            for step in range(100):
                renderer.render()
        except error as caught:
            print(type(caught).__name__, "cuda:7" in str(caught) or "CUDA error 700" in str(caught))
    """
    assert with_stand_in_gpus(code, FAKE_CUDA_FAIL="1 700 20") == [
        "InputError",
        "True",
        "RunError",
        "True",
    ]
