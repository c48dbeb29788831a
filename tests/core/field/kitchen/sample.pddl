(define (problem lunch) (:domain kitchen) (:objects a b c - dish)
  (:init (raw a) (raw b) (raw c) (mains) (= (water) 1) (= (heat) 0))
  (:goal (and (boxed a) (boxed b) (cooked c)))
  (:metric minimize (total-cost)))
