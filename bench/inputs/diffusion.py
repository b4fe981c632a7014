"""petsc4py: steady diffusion in a cube, solved with several preconditioners."""
import itertools
import sys

from petsc4py import PETSc

grid = PETSc.DMDA().create([8, 8, 8], stencil_width=1, stencil_type="star")
matrix = grid.createMatrix()
centre, neighbour = PETSc.Mat.Stencil(), PETSc.Mat.Stencil()
for point in itertools.product(*(range(*bounds) for bounds in grid.getRanges())):
    centre.index = point
    matrix.setValueStencil(centre, centre, 6)
    for axis, step in itertools.product(range(3), (-1, 1)):
        if 0 <= point[axis] + step < 8:
            neighbour.index = [p + step * (a == axis) for a, p in enumerate(point)]
            matrix.setValueStencil(centre, neighbour, -1)
matrix.assemble()

heat, temperature = grid.createGlobalVector(), grid.createGlobalVector()
heat.set(1)
if sys.argv[1:] == ["bug"] and PETSc.COMM_WORLD.rank == 0:
    heat.dot(temperature)  # which is collective
for name in ("bjacobi", "gamg", "hypre", "mumps", "superlu_dist"):
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    if name in ("mumps", "superlu_dist"):
        solver.getPC().setType("lu")
        solver.getPC().setFactorSolverType(name)
    else:
        solver.getPC().setType(name)
    solver.solve(heat, temperature)
    PETSc.Sys.Print("result", name, solver.getIterationNumber(), f"{temperature.norm():.10f}")
    solver.destroy()
