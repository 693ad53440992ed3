"""Variables, ops, blocks and programs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, overload

from pdesc import _core, _recording
from pdesc._aliases import AttrValue, DTypeLike
from pdesc._arrays import dtype_name, to_dims
from pdesc._errors import (
    InvalidError,
    MissingKeyError,
    NotFoundError,
    WrongIndexError,
    WrongTypeError,
    as_wrong_argument,
)
from pdesc._handle import Field, Handle, Home
from pdesc._op_version import OpLastCheckpointChecker, OpUpdate
from pdesc._views import Attrs, Slots


class Var(Handle[_core.VarDesc]):
    """The declaration of a variable. One made here stands alone until `Block.add_var` copies it."""

    __slots__ = ()

    name = Field[str]("Setting it leaves the ops alone; `Block.rename_var` does not.", rewires=True)
    kind = Field[str]('"LOD_TENSOR", "SELECTED_ROWS", "READER" and so on.')
    lod_level = Field[int | None]("None for a kind that has no sequences.")
    persistable = Field[bool]()
    is_parameter = Field[bool]()
    stop_gradient = Field[bool]()
    need_check_feed = Field[bool]()
    shapes = Field[Sequence[Sequence[int]]]("Of a reader's tensors.")
    dtypes = Field[Sequence[str]]("Of a reader's tensors.")
    lod_levels = Field[Sequence[int]]("Of a reader's tensors.")

    def __init__(
        self,
        name: str,
        shape: Sequence[int | None] = (),
        dtype: DTypeLike = "float32",
        *,
        persistable: bool = False,
    ) -> None:
        self._desc, self._home = _core.VarDesc(name), None
        self.shape, self.dtype, self.persistable = shape, dtype, persistable

    @property
    def shape(self) -> tuple[int, ...] | None:
        """With -1 for any size. None for a kind that has no shape."""
        dims = self._desc.shape
        return None if dims is None else tuple(dims)

    @shape.setter
    def shape(self, dims: Sequence[int | None]) -> None:
        self._will_edit()
        self._desc.set_shape(to_dims(dims))

    @property
    def dtype(self) -> str | None:
        """NumPy's name for it. None for a kind that has no elements."""
        return self._desc.dtype

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self._will_edit()
        self._desc.set_dtype(dtype_name(dtype))

    @property
    def nbytes(self) -> int | None:
        """None if a dimension is unknown."""
        return self._desc.nbytes

    @property
    def attrs(self) -> Attrs:
        return Attrs(self._desc, self._editing)

    @property
    def writers(self) -> list[Op]:
        """In the order in which they first run."""
        return _ops(self._home.uses().writers(self._desc), self._home) if self._home else []

    @property
    def readers(self) -> list[Op]:
        return _ops(self._home.uses().readers(self._desc), self._home) if self._home else []

    def copy(self) -> Var:
        """One that stands alone, and can be edited."""
        return Var._at(_core.VarDesc(self._desc), None)

    def __deepcopy__(self, memo: object) -> Var:
        return self.copy()

    def __hash__(self) -> int:
        return self._hash_of(self.name)

    def __repr__(self) -> str:
        return f"<Var {self}>"


class Accesses(NamedTuple):
    """Variables, each once, in order of first use."""

    reads: list[Var]
    writes: list[Var]


class Op(Handle[_core.OpDesc]):
    """One operation. One made here stands alone until `Block.append_op` copies it."""

    __slots__ = ()

    type = Field[str](rewires=True)  # An in-place PIR op writes its operand.
    is_target = Field[bool]()

    def __init__(
        self,
        type: str,
        inputs: Mapping[str, Sequence[str]] | None = None,
        outputs: Mapping[str, Sequence[str]] | None = None,
        attrs: Mapping[str, AttrValue] | None = None,
    ) -> None:
        self._desc, self._home = _core.OpDesc(type), None
        self.inputs.update(inputs or {})
        self.outputs.update(outputs or {})
        self.attrs.update(attrs or {})

    @property
    def inputs(self) -> Slots:
        return Slots(self._desc, self._editing, outputs=False)

    @property
    def outputs(self) -> Slots:
        return Slots(self._desc, self._editing, outputs=True)

    @property
    def attrs(self) -> Attrs:
        return Attrs(self._desc, self._editing)

    @property
    def input_names(self) -> list[str]:
        """The variables of every input slot."""
        return [name for names in self.inputs.values() for name in names]

    @property
    def output_names(self) -> list[str]:
        return [name for names in self.outputs.values() for name in names]

    @property
    def block(self) -> Block | None:
        """None for an op that stands alone or was removed."""
        return _block(self._desc.block(), self._home)

    @property
    def sub_blocks(self) -> list[Block]:
        """The bodies of a loop or the branches of a conditional."""
        block = self.block
        return [block.program.block(i) for i in self._desc.sub_block_ids()] if block else []

    @property
    def accesses(self) -> Accesses:
        """All that running it reads and writes, through its sub-blocks too."""
        return _accesses(_core.accesses(self._desc), self._home)

    @property
    def last_updates(self) -> list[OpUpdate]:
        """The latest changes that Paddle made to ops of this type."""
        return OpLastCheckpointChecker().filter_updates(self.type)

    def sources(self, name: str) -> list[Op]:
        """The ops whose value this one may find in that variable. A weight has none."""
        block = self.block
        var = block.find_var(name) if block else None
        if var is None or self._home is None:
            raise NotFoundError(f"this op sees no variable {name!r}")
        return _ops(self._home.uses().sources(self._desc, var._desc), self._home)

    def rename(self, old: str, new: str) -> None:
        """Replaces the name of a variable in this op's slots and attributes."""
        with self._editing(rewires=True):
            self._desc.rename(old, new)

    def copy(self) -> Op:
        """One that stands alone, and can be edited."""
        return Op._at(_core.OpDesc(self._desc), None)

    def __deepcopy__(self, memo: object) -> Op:
        return self.copy()

    def __hash__(self) -> int:
        return self._hash_of((self.type, *self.output_names))

    def __repr__(self) -> str:
        return f"<Op {self}>"


class Ops(Sequence[Op]):
    """A block's ops. Iteration goes over those that were there when it began."""

    def __init__(self, block: Block) -> None:
        self._block = block

    def __len__(self) -> int:
        return self._block._desc.op_count()

    def __iter__(self) -> Iterator[Op]:
        return iter(_ops(self._block._desc.ops(), self._block._home))

    @overload
    def __getitem__(self, index: int) -> Op: ...
    @overload
    def __getitem__(self, index: slice) -> list[Op]: ...
    def __getitem__(self, index: int | slice) -> Op | list[Op]:
        if isinstance(index, slice):
            return list(self)[index]
        if not -len(self) <= index < len(self):
            raise WrongIndexError(f"block {self._block.index} has no op {index}")
        return Op._at(self._block._desc.op(range(len(self))[index]), self._block._home)

    def __repr__(self) -> str:
        return repr(list(self))


class Vars(Mapping[str, Var]):
    """A block's own variables, in order of declaration."""

    def __init__(self, block: Block) -> None:
        self._block = block

    def __getitem__(self, name: str) -> Var:
        desc = self._block._desc.find_var(name) if isinstance(name, str) else None
        if desc is None:
            raise MissingKeyError(name)
        return Var._at(desc, self._block._home)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(var.name for var in self._block._desc.vars()))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(list(self.values()))


class Block(Handle[_core.BlockDesc]):
    """A scope of variables and a sequence of ops. Iterating gives the ops."""

    __slots__ = ()
    _home: Home

    def __init__(self) -> None:
        raise WrongTypeError("only a program makes a block: use Program.append_block")

    @property
    def index(self) -> int:
        return self._desc.index

    @property
    def program(self) -> Program:
        return Program._at(self._home.program, self._home)

    @property
    def parent(self) -> Block | None:
        return _block(self._desc.parent(), self._home)

    @property
    def forward(self) -> Block | None:
        """For a gradient block: the block whose variables it reads."""
        return _block(self._desc.forward(), self._home)

    @forward.setter
    def forward(self, block: Block | None) -> None:
        with self._editing(rewires=True):
            self._desc.set_forward(-1 if block is None else self.program._own(block).index)

    @property
    def ops(self) -> Ops:
        return Ops(self)

    @property
    def vars(self) -> Vars:
        return Vars(self)

    @property
    def captures(self) -> Accesses:
        """The variables of outer blocks that it uses, itself or through the blocks inside it."""
        return _accesses(_core.captures(self._desc), self._home)

    def find_var(self, name: str) -> Var | None:
        """Looks in this block, and then outwards."""
        desc = self._desc.find_var_recursive(name)
        return None if desc is None else Var._at(desc, self._home)

    def add_var(self, var: Var) -> Var:
        """Declares a copy of `var`, and returns that."""
        with self._editing(rewires=True):
            if var.name in self.vars:
                raise InvalidError(f"block {self.index} already has a variable {var.name!r}")
            return Var._at(self._desc.add_var(var._desc), self._home)

    def rename_var(self, old: str, new: str) -> None:
        """Renames it in every op that sees it, in any block."""
        with self._editing(rewires=True):
            self._desc.rename_var(self.vars[old].name, new)

    def remove_var(self, name: str) -> None:
        """Drops the declaration. Ops that name it are left alone."""
        with self._editing(rewires=True):
            self._desc.remove_var(self.vars[name].name)

    def append_op(self, op: Op) -> Op:
        """Adds a copy of `op`, and returns that."""
        return self.insert_op(len(self.ops), op)

    def insert_op(self, index: int, op: Op) -> Op:
        with self._editing(rewires=True):
            _recording.will_add_ops(self._home)
            place = slice(index, None).indices(len(self.ops))[0]
            return Op._at(self._desc.insert_op(place, op._desc), self._home)

    def position_of(self, op: Op) -> int:
        """Of this very op, where `ops.index` would find any equal one."""
        position = self._desc.position(op._desc)
        if position == len(self.ops):
            raise NotFoundError(f"that op is not in block {self.index}")
        return position

    def remove_op(self, op: Op) -> None:
        """Its handle stays valid, and then stands alone."""
        with self._editing(rewires=True):
            self.position_of(op)
            self._desc.remove_op(op._desc)

    def _outer_names(self) -> tuple[set[str], set[str]]:
        """What its own ops read, and write, and it does not declare."""
        own = set(self.vars)
        reads = {name for op in self for name in op.input_names}
        writes = {name for op in self for name in op.output_names}
        return reads - own, writes - own

    def __iter__(self) -> Iterator[Op]:
        return iter(self.ops)

    def __hash__(self) -> int:
        return self._hash_of(self.index)

    def __repr__(self) -> str:
        text = f"Block {self.index}: {len(self.ops)} ops, {len(self.vars)} variables"
        if self.parent is None:
            return f"<{text}>"
        reads, writes = map(sorted, self._outer_names())
        return f"<{text}; reads {reads} and writes {writes} outside>"


class Program(Handle[_core.ProgramDesc]):
    """Blocks, of which the first runs first. Iterating gives the blocks."""

    __slots__ = ()
    _home: Home

    def __init__(self) -> None:
        """One empty block, and no version."""
        self._desc = _core.ProgramDesc()
        self._home = Home(self._desc)

    @property
    def is_pir(self) -> bool:
        """Whether it came from Paddle 3's JSON. Its ops then have names such as "pd_op.conv2d"."""
        return self._desc.is_pir

    @property
    def version(self) -> str | None:
        """The Paddle that wrote it, such as "2.4.1"."""
        return self._desc.version()

    @version.setter
    def version(self, version: str) -> None:
        self._will_edit()
        self._desc.set_version(version)

    @property
    def op_versions(self) -> Mapping[str, int]:
        """How many times each op had changed in that Paddle."""
        return MappingProxyType(self._desc.op_versions)

    @op_versions.setter
    def op_versions(self, versions: Mapping[str, int]) -> None:
        self._will_edit()
        with as_wrong_argument():
            self._desc.op_versions = dict(versions)

    @property
    def input_names(self) -> list[str]:
        return self._desc.input_names

    @property
    def output_names(self) -> list[str]:
        return self._desc.output_names

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(self.block(index) for index in range(self._desc.block_count()))

    @property
    def ops(self) -> list[Op]:
        """Of every block."""
        return [op for block in self for op in block]

    def block(self, index: int = 0) -> Block:
        if not 0 <= index < self._desc.block_count():
            raise NotFoundError(f"there is no block {index}")
        return Block._at(self._desc.block(index), self._home)

    def append_block(self, parent: Block) -> Block:
        self._will_edit()
        return Block._at(self._desc.append_block(self._own(parent)._desc), self._home)

    def add_input(self, name: str) -> None:
        """Makes a variable of block 0 the next input."""
        with self._editing(rewires=True):
            self._desc.add_input(name)

    def add_output(self, name: str) -> None:
        """Makes it the next output. Add it after the ops that write it."""
        with self._editing(rewires=True):
            self._desc.add_output(name)

    def copy(self) -> Program:
        """One that can be edited."""
        desc = _core.ProgramDesc(self._desc)
        return Program._at(desc, Home(desc))

    def _own(self, block: Block) -> Block:
        if block._home is not self._home:
            raise InvalidError("that block belongs to another program")
        return block

    def __deepcopy__(self, memo: object) -> Program:
        return self.copy()

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def __repr__(self) -> str:
        ops = sum(len(block.ops) for block in self)
        return f"<Program: {len(self.blocks)} blocks, {ops} ops>"


def _ops(descs: Sequence[_core.OpDesc], home: Home | None) -> list[Op]:
    return [Op._at(desc, home) for desc in descs]


def _block(desc: _core.BlockDesc | None, home: Home | None) -> Block | None:
    return None if desc is None else Block._at(desc, home)


def _accesses(pair: tuple[Any, Any], home: Home | None) -> Accesses:
    return Accesses(*([Var._at(desc, home) for desc in side] for side in pair))
