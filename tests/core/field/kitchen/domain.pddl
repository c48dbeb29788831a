; Dishes are cooked in a warm kitchen, with water, and boxed in a cold one.
(define (domain kitchen)
  (:types dish)
  (:predicates (raw ?d - dish) (cooked ?d - dish) (boxed ?d - dish) (mains))
  (:functions (water) (heat) (total-cost))
  (:action fill
    :precondition (and (mains) (<= (water) 2))
    :effect (and (increase (water) 2) (increase (total-cost) 2)))
  (:action warm
    :precondition (< (heat) 0)
    :effect (and (increase (heat) 2) (increase (total-cost) 1)))
  (:action cool
    :precondition (>= (heat) -1)
    :effect (and (decrease (heat) 2) (increase (total-cost) 1)))
  (:action cook
    :parameters (?d - dish)
    :precondition (and (raw ?d) (>= (water) 1) (>= (heat) 0))
    :effect (and (not (raw ?d)) (cooked ?d) (decrease (water) 1)
                 (increase (total-cost) (+ 1 (water)))))
  (:action box
    :parameters (?d - dish)
    :precondition (and (cooked ?d) (< (heat) 0))
    :effect (and (boxed ?d) (increase (total-cost) 1))))
