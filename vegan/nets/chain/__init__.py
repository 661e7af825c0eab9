"""The default generator for mixed tables, which draws one column at a time.

Each member has one small network, a link, for each column. Tensors here hold the columns or their
features first, then the members, and the rows last.
"""

from vegan.nets.chain.generator import ChainGenerator
