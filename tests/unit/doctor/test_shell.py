from provision.doctor.host import shell


def test_exports_that_r_does_not_also_get(tmp_path):
    lines = [
        "# export POCL_DEBUG=1",
        "export LD_LIBRARY_PATH=/opt/gdal/lib",
        "export OCL_ICD_VENDORS=$HOME/pocl/etc/OpenCL/vendors",
        "export POCL_DEVICES=cuda",
    ]
    (tmp_path / ".bashrc").write_text("\n".join(lines))
    (tmp_path / ".Renviron").write_text("POCL_DEVICES = cuda\n")
    ours = [each for each in shell.find_exports(tmp_path) if str(tmp_path) in each.place]
    assert [(each.variable, each.place[-6:]) for each in ours] == [("OCL_ICD_VENDORS", "line 3")]
