; The wrong gear is at the heart of each kit, and the magnet has failed.

(define (problem swap-gear)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (mounted suction) (idle) (faulty magnet)
    (in plate1 kit) (on gear1 plate1) (on lens1 gear1) (clear lens1)
    (in plate2 kit) (on gear2 plate2) (on lens2 gear2) (clear lens2)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in plate1 kit) (on gear2 plate1) (on lens1 gear2)
    (in plate2 kit) (on gear1 plate2) (on lens2 gear1)))

  (:metric minimize (total-cost)))
