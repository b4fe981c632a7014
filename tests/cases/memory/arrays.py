# ranks: 2
from case import fixed
from mpi4py import MPI
import numpy

world = MPI.COMM_WORLD
values = numpy.empty(5000)
values[:4000] = 1
if fixed():
    values[4000:] = 1
# expect: uninit-payload "element 4000 of 5000"
world.Allreduce(MPI.IN_PLACE, values)

world.Allreduce(MPI.IN_PLACE, numpy.zeros(1 << 20))
assert world.allgather({"rank": world.rank}) == [{"rank": 0}, {"rank": 1}]
# expect: buffer-overflow "past the end of a heap block of 40000 bytes"
MPI.COMM_SELF.Bcast([MPI.memory.fromaddress(values.ctypes.data, 40000 if fixed() else 40008),
                     MPI.BYTE])

cells = numpy.full(4, 0.5)
# expect: buffer-type error "a NumPy array of float64 as MPI_INT"
world.Allreduce(MPI.IN_PLACE, [cells, MPI.DOUBLE if fixed() else MPI.INT])
ids = numpy.arange(4)
# expect: buffer-type warning "int64 as MPI_INT"
MPI.COMM_SELF.Bcast([ids, MPI.INT64_T if fixed() else MPI.INT])
world.Bcast([cells, MPI.BYTE])
world.Bcast([cells.view(numpy.uint8), MPI.DOUBLE])
world.Allreduce(MPI.IN_PLACE, [numpy.ones(2, complex), MPI.DOUBLE])
world.Allreduce(MPI.IN_PLACE, [numpy.ones(2, "f8,i4,i4"), 1, MPI.DOUBLE_INT], MPI.MAXLOC)
masks = numpy.arange(4)
# expect: buffer-type warning "int64 as MPI_UNSIGNED"
world.Allreduce(MPI.IN_PLACE, [masks, MPI.INT64_T if fixed() else MPI.UNSIGNED], MPI.BOR)
