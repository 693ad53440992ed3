import shutil
import tempfile
from pathlib import Path

import numpy as np
from paddlelite import lite


def run(path, feeds):
    config = lite.CxxConfig()
    if (weights := Path(path).with_suffix(".pdiparams")).exists():
        config.set_model_file(path)
        config.set_param_file(str(weights))
    else:
        config.set_model_dir(folder := tempfile.mkdtemp(dir="."))
        shutil.copyfile(path, Path(folder, "__model__"))
    config.set_valid_places(
        [
            lite.Place(kind, lite.PrecisionType.FP32)
            for kind in (lite.TargetType.X86, lite.TargetType.Host)
        ]
    )
    predictor = lite.create_paddle_predictor(config)
    results = []
    for feed in feeds:
        for index, name in enumerate(predictor.get_input_names()):
            predictor.get_input(index).from_numpy(feed[name])
        predictor.run()
        results.append(
            [
                np.array(predictor.get_output(i).numpy())
                for i in range(len(predictor.get_output_names()))
            ]
        )
    return results
