; Two kits, each a plate, a gear and a lens.

(define (problem build-kits)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (mounted fingers) (idle)
    (in plate1 inbox) (on plate2 plate1) (clear plate2)
    (in gear1 inbox) (on gear2 gear1) (clear gear2)
    (in lens1 inbox) (on lens2 lens1) (clear lens2)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in plate1 kit) (on gear1 plate1) (on lens1 gear1)
    (in plate2 kit) (on gear2 plate2) (on lens2 gear2)))

  (:metric minimize (total-cost)))
