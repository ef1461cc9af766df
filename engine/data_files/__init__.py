"""Opens data files that are not patterns, such as a height map, as pictures and films.

Read `opening.py` first, and then `npy.py` as a small example of a format.

    a file → its format's `read` → a `Quantity` for each panel → a `Recording`

    opening.py       opens a file as a world or else as data, and makes the `Recording`
    quantity.py      `Quantity`, which every format's reader returns
    npy.py           numpy's .npy
    geotiff.py       GeoTIFF, and any other TIFF that only GDAL can read
    netcdf.py        NetCDF, through xarray
    netcdf_check.py  has a child process parse a NetCDF file's header first, in case it is corrupt
    images.py        PNG and other images

`engine/formats/` reads the same files as patterns. A film is read a frame at a time, on whichever
thread uses its `Recording`. Nothing here writes a file.
"""
