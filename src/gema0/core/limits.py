from gema0.core.option_types import WithCheckedOptions
from gema0.core.options import LimitOptions


class Limits(LimitOptions, WithCheckedOptions):
    pass
