"""Saving a GeoTIFF leaves nothing beside it that a GIS would show in place of the new cells."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio

import lifescope as ls

OLD = np.ones((16, 16), np.uint8)
LEGEND = """<PAMDataset><PAMRasterBand band="1">
<CategoryNames><Category>bare</Category><Category>forest</Category></CategoryNames>
<NoDataValue>0</NoDataValue>
</PAMRasterBand></PAMDataset>"""


def write_map(path):
    transform = rasterio.Affine(10, 0, 1000, 0, -10, 2000)
    with rasterio.open(path, "w", "GTiff", 16, 16, 1, "EPSG:28992", transform, "uint8") as file:
        file.write(OLD, 1)
    return path


def add_overviews(path, **options):
    with rasterio.Env(TIFF_USE_OVR=True, **options), rasterio.open(path, "r+") as file:
        file.build_overviews([2])


def add_erdas_overviews(path):
    add_overviews(path, USE_RRD=True)


def add_mask(path):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(path, "r+") as file:
        file.write_mask(~np.eye(16, dtype=bool))


def add_statistics(path):
    with rasterio.open(path) as file:
        file.stats()


def add_legend(path):
    Path(f"{path}.aux.xml").write_text(LEGEND)


def add_all(path):
    for add in (add_mask, add_overviews, add_statistics):
        add(path)


def add_all_in_capitals(path):
    add_all(path)
    for sidecar in list(path.parent.glob("a.tif.*")):
        sidecar.rename(sidecar.with_name(sidecar.name.upper()))


def add_all_and_delete_the_map(path):
    add_all(path)
    path.unlink()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_a_gis_sees_an_empty_map(path):
    with rasterio.open(path) as file:
        assert file.files == [str(path)]
        assert not file.read(1, out_shape=(8, 8)).any() and file.read_masks(1).all()


@pytest.fixture
def path(tmp_path):
    return write_map(tmp_path / "a.tif")


@pytest.fixture
def emptied(path):
    return ls.load(path).step(2)


@pytest.mark.parametrize("add", [add_all, add_all_in_capitals, add_all_and_delete_the_map])
def test_overviews_masks_and_statistics_go_with_the_old_cells(path, emptied, add, caplog):
    add(path)
    emptied.save(path)
    assert_a_gis_sees_an_empty_map(path)
    assert list(path.parent.iterdir()) == [path] and not caplog.messages


@pytest.mark.parametrize(
    ("add", "name"), [(add_legend, "a.tif.aux.xml"), (add_erdas_overviews, "a.aux")]
)
def test_a_sidecar_that_may_hold_a_users_work_is_renamed(path, emptied, add, name, caplog):
    add(path)
    held = contents(path.parent)[name]
    (path.parent / f"{name}.bak").write_text("earlier")
    emptied.save(path)
    assert_a_gis_sees_an_empty_map(path)
    after = contents(path.parent)
    assert (after[f"{name}.bak"], after[f"{name}-2.bak"]) == (b"earlier", held)
    assert f"is now {name}-2.bak" in caplog.text


def test_the_files_of_other_datasets_stay(path, emptied):
    add_all(write_map(path.with_name("A.tif")))
    add_erdas_overviews(write_map(path.with_name("a.tiff")))
    for name in ("a.tfw", "a.prj", "a.qml", "a_MTL.txt", "a.ovr", "a.tif.aux", "a.tif.xml"):
        path.with_name(name).write_text("mine")
    before = contents(path.parent)
    emptied.save(path)
    assert contents(path.parent) == before | {"a.tif": path.read_bytes()}


def test_a_link_and_its_target_both_lose_their_sidecars(path, emptied):
    (link := path.with_name("link.tif")).symlink_to(path)
    for name in (path, link):
        add_overviews(name)
    assert len(contents(path.parent)) == 4
    emptied.save(link)
    assert contents(path.parent).keys() == {"a.tif", "link.tif"}


def test_a_mask_that_was_read_from_a_sidecar_is_saved_inside_the_file(path):
    add_mask(path)
    ls.load(path).save(path)
    with rasterio.open(path) as file:
        assert file.files == [str(path)]
        assert np.array_equal(file.read_masks(1) == 0, np.eye(16, dtype=bool))


def test_a_failed_save_leaves_every_file(path, emptied, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    add_all(path)
    before = contents(path.parent)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ls.FileError, match="No space"):
        emptied.save(path)
    assert contents(path.parent) == before


def test_a_sidecar_that_cannot_be_removed_is_named(path, emptied, monkeypatch, caplog):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    add_overviews(path)
    monkeypatch.setattr(Path, "unlink", refuse)
    emptied.save(path)
    assert ls.load(path).population == 0
    assert "a.tif.ovr was for the old a.tif, and cannot be removed" in caplog.text


@pytest.mark.parametrize(
    ("add", "missed"),
    [(add_statistics, ""), (add_legend, "a.tif.aux.xml"), (add_overviews, "a.tif.ovr")],
)
def test_the_window_asks_before_it_drops_more_than_statistics(drive, path, add, missed):
    driver = drive(ls.load(path))
    driver.drag((3, 3))
    add(path)
    before = contents(path.parent)
    driver.press("Ctrl+S")
    if missed:
        assert f"has {missed} beside it, which saving would drop" in driver.dialog.text
        assert contents(path.parent) == before
        driver.answer("Replace the file")
    assert not driver.dialog
    with rasterio.open(path) as file:
        assert file.files == [str(path)] and file.read(1).sum() == OLD.sum() - 1
