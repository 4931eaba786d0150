"""AP as the users of pycocotools and faster-coco-eval get it. The last line printed is the AP.

usage: python ap_peers.py COCOeval|faster-coco-eval bbox|segm ANNOTATIONS RESULTS
"""

import os
import sys


def main(peer: str, kind: str, annotations: str, results: str) -> None:
    if peer == "COCOeval":
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval
    else:
        from faster_coco_eval import COCO
        from faster_coco_eval import COCOeval_faster as COCOeval

    truth = COCO(annotations)
    judge = COCOeval(truth, truth.loadRes(results), kind)
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    print(judge.stats[0], flush=True)
    os._exit(0)  # freeing it all is no part of the work


if __name__ == "__main__":
    main(*sys.argv[1:])
