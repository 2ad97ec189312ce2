"""Bundles all of opcore-caffe2, whose modules import each other by name, and its list of names."""

from opcore._pyinstaller._needs import data_in, modules_in

hiddenimports, datas = modules_in("caffe2"), data_in("caffe2")
