"""What the GPU engine does beyond every universe's contract, on whatever adapter there is."""

import random
import threading

import numpy as np
import pytest
import wgpu
from helpers.strategies import FAMILIES
from PIL import Image

import lifescope as ls
from lifescope import Rect
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.gpu import backend, child
from lifescope.engine.algorithms.gpu.child import circuit_kernel, device, server, stepper
from lifescope.engine.rules import parse_rule, parse_with_grid
from lifescope.engine.world import automaton_of
from lifescope.viewer.document.report import ReportRequest


@pytest.fixture
def gpu():
    return child.open_gpu()


@pytest.fixture
def in_this_process(gpu, monkeypatch):
    """Make boards in this process, so that a test can look inside them, and list them."""
    boards = []

    def make_board(cells, rule, topology, generation, budget):
        boards.append(child.GpuBoard(gpu, cells.blocks(budget), rule, topology, generation))
        return boards[-1]

    monkeypatch.setattr(backend, "make_board", make_board)
    return boards


def pair(width, height, **options):
    return [ls.soup(width, height, seed=1, engine=name, **options) for name in ("gpu", "numba")]


def assert_same(ours, theirs):
    assert np.array_equal(ours.to_array(), theirs.to_array())
    assert (ours.population, ours.bounds) == (theirs.population, theirs.bounds)
    for shift in (0, 1, 4, 6, 11):
        view = Rect(-400, -77, 1500, 700)
        assert np.array_equal(
            automaton_of(ours).raster(view, shift).texels,
            automaton_of(theirs).raster(view, shift).texels,
        )


@pytest.mark.parametrize("edges", ["dead", "wrap"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_across_several_tiles(family, edges):
    rule = FAMILIES[family](random.Random(family))
    ours, theirs = pair(1999, 251, rule=rule, edges=edges)
    for generations in (1, 21):
        assert_same(ours.step(generations), theirs.step(generations))


@pytest.mark.parametrize("edges", ["dead", "wrap"])
@pytest.mark.parametrize(
    ("rule", "rows"), [("B3/S23", 1), ("B3/S23", 5), ("B3/S23", 130), ("/2/3", 40)]
)
def test_a_board_larger_than_a_binding_is_split_into_bands(
    gpu, in_this_process, monkeypatch, edges, rule, rows
):
    limit = rows * 128 * parse_rule(rule).planes
    monkeypatch.setitem(gpu.limits, "max-storage-buffer-binding-size", limit)
    height = min(301, 20 * rows + 1)
    ours, theirs = pair(1001, height, rule=rule, edges=edges)
    bands = in_this_process[-1].bands.all
    assert len(bands) >= height / rows and max(band.buffers[0].size for band in bands) <= limit
    assert_same(ours.step(19), theirs.step(19))
    assert np.array_equal(ours.copy().to_array(), theirs.to_array())


@pytest.mark.usefixtures("in_this_process")
def test_a_population_beyond_32_bits_is_carried(gpu, monkeypatch):
    # Starting the sum just short of 2^32 stands in for a board of that many cells.
    world = ls.soup(200, density=1, engine="gpu")
    start = np.array([2**32 - 7, 0, 0, 0, 0, 0], np.uint32)
    monkeypatch.setattr(gpu, "clear", lambda buffer: gpu.write(buffer, 0, start))
    assert world.population == 2**32 - 7 + 200 * 200


@pytest.mark.parametrize(
    ("size", "rule"), [((4000, 3000), "Life"), ((4000, 1000), "R2,C3,S6-9,B5-8")]
)
@pytest.mark.usefixtures("in_this_process")
def test_a_round_too_long_for_one_submission_is_split_and_can_be_stopped(monkeypatch, size, rule):
    ours, theirs = pair(*size, rule=rule)
    monkeypatch.setattr(stepper, "_BATCH_SECONDS", 1e-9)
    asked = iter(range(1000))
    automaton_of(ours).step_towards(Request(8, lambda: next(asked) > 3))
    assert ours.generation == 0 and ours.population == theirs.population
    assert np.array_equal(ours.step(9).to_array(), theirs.step(9).to_array())


@pytest.mark.usefixtures("in_this_process")
def test_many_dispatches_share_a_submission(monkeypatch):
    world, sizes, encode = ls.soup(64, engine="gpu"), [], device.DispatchQueue.encode
    monkeypatch.setattr(stepper, "_BATCH_SECONDS", 1e9)
    monkeypatch.setattr(
        device.DispatchQueue,
        "encode",
        lambda self, work: sizes.append(len(work)) or encode(self, work),
    )
    world.step(8000)
    assert sum(sizes) == 1000 and max(sizes) == device.MAX_DISPATCHES


@pytest.mark.usefixtures("in_this_process")
def test_the_next_batch_is_encoded_while_one_runs(gpu, monkeypatch):
    world, events = ls.soup(64, seed=1, engine="gpu"), []
    encode, wait, encoded = device.DispatchQueue.encode, gpu.wait, threading.Semaphore(0)

    def noting_encode(queue, work):
        batch = encode(queue, work)
        events.append("encoded")
        if len(events) > 1:
            encoded.release()
        return batch

    def slow_wait():
        """The first two batches last until another has been encoded."""
        if events.count("done") < 2:
            encoded.acquire(timeout=60)
        wait()
        events.append("done")

    monkeypatch.setattr(device.DispatchQueue, "encode", noting_encode)
    monkeypatch.setattr(gpu, "wait", slow_wait)
    monkeypatch.setattr(stepper, "MAX_DISPATCHES", 1)
    world.step(24)
    assert events == ["encoded", "encoded", "done", "encoded", "done", "done"]
    assert np.array_equal(world.to_array(), ls.soup(64, seed=1).step(24).to_array())


@pytest.mark.parametrize("pixels", [(900, 700), (333, 200), (40, 30)])
@pytest.mark.parametrize("rule", ["B3/S23", "345/2/4"])
def test_its_picture_is_the_cpus(tmp_path, rule, pixels):
    pictures = []
    for world in pair(413, 300, rule=rule):
        ls.render(world.step(11), tmp_path / "a.png", pixels=pixels)
        with Image.open(tmp_path / "a.png") as image:
            pictures.append(np.asarray(image))
    assert np.array_equal(*pictures) and pictures[0].std() > 1


@pytest.mark.usefixtures("in_this_process")
def test_a_frame_reads_back_no_more_than_the_raster(gpu, monkeypatch, tmp_path):
    world, read = ls.soup(4096, seed=1, engine="gpu"), []
    create = type(gpu.device)._create_buffer

    def watched(device, label, size, usage, mapped):
        # Nothing leaves a device but through a buffer that can be mapped for reading.
        if device is gpu.device and usage & wgpu.BufferUsage.MAP_READ:
            read.append(size)
        return create(device, label, size, usage, mapped)

    monkeypatch.setattr(type(gpu.device), "_create_buffer", watched)
    ls.render(world.step(3), tmp_path / "a.png", pixels=(256, 256))
    population_and_bounds = 24
    assert read == [population_and_bounds + 256 * 256]


@pytest.mark.usefixtures("in_this_process")
def test_a_report_waits_for_the_gpu_once(gpu, drive, monkeypatch):
    driver, waits, wait = drive(ls.soup(300, seed=1, engine="gpu")), [], wgpu.GPUPromise.sync_wait

    def report_of_a_step(live):
        live.world.step(5)
        with monkeypatch.context() as watching:
            watching.setattr(wgpu.GPUPromise, "sync_wait", lambda self: waits.append(wait(self)))
            return live.report(ReportRequest(live.automaton.extent, 1))

    reports = []
    driver.workspace.active.worker.submit(report_of_a_step, reports.append)
    driver.wait(0)
    assert len(waits) == 1
    assert reports[0].population == ls.soup(300, seed=1).step(5).population
    assert reports[0].raster.texels.shape == (150, 150)


def test_the_engine_has_a_device_of_its_own(gpu):
    assert gpu.device is not wgpu.get_default_device()


def test_the_loads_of_an_inner_strip_are_written_out_before_any_is_used():
    source = circuit_kernel.step_source(
        parse_rule("/2/3").circuit, circuit_kernel.TileShape(rows=3), True
    )
    loads = "".join(f"own[{row}] = load_inner(top + {row}, column); " for row in range(3))
    words = "".join(
        f"word[{plane}] = band[(y * PLANES + {plane}) * job.stride + column]; " for plane in (0, 1)
    )
    assert loads in " ".join(source.split()) and words in " ".join(source.split())


def test_a_tile_beyond_the_workgroup_memory_is_refused(gpu):
    with pytest.raises(ls.GpuError, match="workgroup memory"):
        circuit_kernel.compile_step(
            gpu, parse_rule("B3/S23").circuit, circuit_kernel.TileShape(rows=4096), True
        )


def test_only_a_hardware_adapter_is_offered_to_auto(gpu):
    assert automaton_of(ls.soup(64)).factory.find_gpu().result() == gpu.is_hardware


@pytest.mark.parametrize("text", ["B3/S23:T64,64", "B2/S34H@odd:T64,64", "B013/S2:D64,64"])
def test_a_driver_that_gets_only_this_kernel_wrong_is_refused(gpu, monkeypatch, text):
    rule, topology = parse_with_grid(text)
    functions, highlife = circuit_kernel.rule_functions, parse_rule("B36/S23").circuit

    def miscompiled(circuit):
        return functions(highlife if circuit is rule.circuit_on(topology) else circuit)

    monkeypatch.setattr(circuit_kernel, "rule_functions", miscompiled)
    # Kernels and their checks are cached for each device, so this test has one of its own.
    own_gpu = device.Gpu(gpu.device.adapter)
    monkeypatch.setattr(server, "open_gpu", lambda: own_gpu)
    with pytest.raises(ls.GpuError, match="wrong cells in a self-check"):
        server.make_board(0, rule, topology)


@pytest.mark.parametrize(
    ("rule", "edges"),
    [("R40,C3,M1,S2000..3400,B3100..3290,NM", "wrap"), ("R1,C0,S0-3,9,B2,5-7,NW19732B3A1", "dead")],
)
def test_larger_than_life_in_bands_with_a_mask(gpu, in_this_process, monkeypatch, rule, edges):
    monkeypatch.setitem(gpu.limits, "max-storage-buffer-binding-size", 100 * 64)
    ours, theirs = pair(201, 230, rule=rule, edges=edges, mask=np.tri(230, 201, -190, dtype=bool))
    assert len(in_this_process[-1].bands.all) > 1
    assert ours.step(3) == theirs.step(3)
    assert (ours.population, ours.bounds) == (theirs.population, theirs.bounds) != (0, None)
