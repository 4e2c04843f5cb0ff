import pytest

import cdae

# x'' = (F - k x)/m
SPRING = """
param m = 1
param k = 4
coord x = 1
input F = 0
kinetic m/2*x'^2
potential k/2*x^2
force F on x
output position = x
"""


@pytest.fixture
def spring():
    return cdae.parse(SPRING)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["ida", "rk"])
def solver(request):
    return request.param
