"""Which commands take files of data, and what they say when they do not."""

import numpy as np
import pytest
import xarray as xr
from matplotlib import colormaps
from PIL import Image

import lifescope as ls
from lifescope.cli import execute

FILM = np.linspace(0, 1, 5 * 6 * 8).reshape(5, 6, 8)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("film.npy", FILM)
    np.save("heat.npy", FILM[0])
    np.save("eye.npy", np.eye(6, 8))
    (tmp_path / "row.rle").write_text("3o!")
    return lambda line: (execute(line.split()), capsys.readouterr().err)


def is_viridis(name, values):
    pixels = np.asarray(Image.open(name).convert("RGB"), int)
    return np.abs(pixels - colormaps["viridis"](values, bytes=True)[..., :3]).max() <= 3


def test_render_draws_any_frame_of_a_series_on_the_scale_of_the_whole(command):
    assert command("render film.npy -g 3 --cell-size 1 -o a.png") == (0, "")
    assert is_viridis("a.png", FILM[3])


def test_render_films_the_whole_of_a_netcdf_series(command):
    xr.DataArray(FILM, dims=("time", "y", "x")).to_netcdf("a.nc")
    assert command("render a.nc -o a.gif") == (0, "")
    assert Image.open("a.gif").n_frames == 5
    assert "a.nc is a NetCDF file, which holds data and no pattern" in command("run a.nc -g 1")[1]


def test_the_legend_option_draws_what_the_keyword_does(command):
    assert command("render glider --legend -o a.png") == (0, "")
    assert np.array_equal(
        Image.open("a.png").convert("RGB"), ls.render(ls.load("glider"), legend=True)
    )


def test_the_data_option_draws_a_pattern_as_an_array(command):
    np.save("eye.npy", np.eye(6, 8) * 255)
    assert command("render eye.npy --data --cell-size 1 -o a.png") == (0, "")
    assert is_viridis("a.png", np.eye(6, 8))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run heat.npy -g 1", "a state is a whole number"),
        ("census heat.npy", "a state is a whole number"),
        ("identify film.npy", "must have rows and columns"),
        ("heat.npy --rule Life", "a state is a whole number"),
        ("render heat.npy --rule Life -o a.png", "a state is a whole number"),
        ("eye.npy --data --rule Life", "--rule is for a pattern; give either it or --data"),
        ("--data", "--data needs the name of a file"),
        ("--data gone.npy", "cannot read gone.npy"),
        ("--data row.rle", "to open a pattern, leave out --data"),
        ("render film.npy -g 5 -o a.png", "the last frame of film.npy is 4"),
    ],
)
def test_a_refusal_is_one_line(command, line, message):
    status, error = command(line)
    assert status == 1 and message in error and error.count("\n") == 1


def test_render_does_not_overwrite_the_picture_that_it_reads(command, tmp_path):
    Image.fromarray((FILM[..., :3] * 255).astype(np.uint8)).save("a.png")
    before = (tmp_path / "a.png").read_bytes()
    assert "draw it under another name" in command("render a.png -o a.png")[1]
    assert (tmp_path / "a.png").read_bytes() == before
