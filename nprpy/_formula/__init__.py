"""From a formula and data to a model frame.

`__all__` holds the public names. The rest is what the families use.
"""

from nprpy._formula.design import Design as Design
from nprpy._formula.design import design_matrix as design_matrix
from nprpy._formula.design import numeric_predictors as numeric_predictors
from nprpy._formula.frame import ModelFrame as ModelFrame
from nprpy._formula.frame import Terms as Terms
from nprpy._formula.frame import model_frame as model_frame
from nprpy._formula.rows import Rows as Rows
from nprpy._formula.syntax import as_formula
from nprpy._formula.syntax import is_formula as is_formula
from nprpy._formula.update import update_formula as update_formula
from nprpy._formula.variable import Variable as Variable
from nprpy._formula.variable import to_variable as to_variable

__all__ = ["as_formula"]
