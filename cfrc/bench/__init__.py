"""The measurements behind `cfrc bench`. Each study is a module of `cfrc.bench.studies`."""
