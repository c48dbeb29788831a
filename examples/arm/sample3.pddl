; Take a stack apart with the fingers out of service.

(define (problem sample3)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (mounted suction) (idle) (faulty fingers)
    (in plate1 kit) (on gear1 plate1) (on lens1 gear1) (on plate2 lens1)
    (clear plate2)
    (in gear2 rejects) (on lens2 gear2) (clear lens2)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in lens1 inbox) (on gear2 lens1)
    (in plate1 inbox)
    (in gear1 rejects) (on plate2 gear1)
    (in lens2 kit)))

  (:metric minimize (total-cost)))
