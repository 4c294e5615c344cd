"""The kernels for explicit games, and what each of them is given."""

from pathlib import Path

from cfrc_runtime.devices.cuda.source import KernelFiles

KERNELS = KernelFiles(
    Path(__file__).parent,
    ("operations.cuh", "launches.cuh", "circuits.cuh"),
    ("iterate_resident", "evaluate_resident", "learning_stage", "other_stage", "circuit_stage"),
    {
        "operations": "const int4*",  # see Operation
        "lists": "const int*",  # [blocks, programs, warps] -> operation, when resident
        "ancestors": "const uint4*",  # [units] as `Cells.ancestors`
        "row_cell": "const unsigned*",  # [rows] -> the cell, or the result, that gets the sum
        "term_source": "const uint4*",  # [terms] -> work, in groups of four
        "imports": "const uint2*",  # [imports] -> mailbox, work
        "joint_factors": "const uint2*",  # [joints] -> work
        "matrix_start": "const unsigned*",  # [players + 1] -> matrix_source
        "matrix_source": "const unsigned*",  # [rows of all matrices] -> work
        "matrices": "const uint4*",  # [players] see Matrix
        "batches": "const uint4*",  # see Batch
        "circuit_inputs": "const unsigned*",  # [input rows of all circuits, copies] -> work
        "sum_start": "const unsigned*",  # [sums of all circuits + 1] -> summand
        "summand_row": "const unsigned*",  # [summands] -> a row of its circuit
        "summand_factor": "const real*",  # [summands]
        "rows": "real*",  # [instances, row_size] scratch for one player's circuits
        "factors": "const TableRow*",  # [instances or 1, iterations of the rule's window]
        "coefficient": "const real*",  # [instances, terms]
        "threshold": "const real*",  # [instances, units] ties count up to here; negative if locked
        "state": "real*",  # [instances, STATES, blocks, cells]
        "strategy": "real*",  # [instances, blocks, cells]
        "average": "double*",  # [instances, blocks, cells]
        "work": "real*",  # [instances, work_size], when streaming
        "results": "real*",  # [instances, result_count] parts of the players' payoffs
        "mailbox": "unsigned long long*",  # [2, blocks, cells, words of a real]
        "clock": "int*",  # when streaming: turns done in the rule's window; or null
        "blocks": "unsigned",  # of one instance
        "cells": "unsigned",
        "work_size": "int",
        "row_size": "int",
        "terms": "int",
        "units": "int",
        "result_count": "int",
        "turns": "int",  # in one iteration
        "first": "int",  # resident: -> factors; streaming: -> operation, or batch
        "count": "int",  # resident: iterations; streaming: operations, or batches
        "table_stride": "int",  # between the instances' factors
        "last": "int",  # whether an evaluation plays `strategy`, and not the average
        "best": "int",  # whether an evaluation takes best responses
        "epoch": "unsigned",  # no letter in the mailbox has a later stamp
    },
)
